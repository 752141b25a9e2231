//! Chooses the source of AWS credentials as the SDK for Go does, which sops and argocd-vault-plugin use.
//!
//! The library's own chain goes on to the next source when one fails, and so to another identity.

use base::Result;
use reqsign_aws_v4::{
    AssumeRoleCredentialProvider, AssumeRoleWithWebIdentityCredentialProvider as WebIdentity, Credential,
    ECSCredentialProvider, EnvCredentialProvider, IMDSv2CredentialProvider, ProcessCredentialProvider, Profile,
    ProfileCredentialProvider, RequestSigner, SSOCredentialProvider, SharedConfig, StaticCredentialProvider,
};
use reqsign_core::Signer;

use super::super::context::{Context, block_on};
use super::super::setting;

const MOST_SOURCE_PROFILES: usize = 16;
const SESSION_NAME: &str = "overseal";

/// A profile that has none of these is taken to be missing.
const PROFILE_SETTINGS: [&str; 7] =
    ["aws_access_key_id", "role_arn", "credential_process", "sso_account_id", "region", "output", "endpoint_url"];

/// The search for credentials under one profile, for calls to one region.
pub struct Chain<'a> {
    pub context: Context,
    pub profile: Profile,
    /// The profile was asked for by name, and so comes before the environment.
    is_named: bool,
    region: &'a str,
}

impl<'a> Chain<'a> {
    /// An empty `name` stands for AWS_PROFILE, or else the default profile.
    pub fn new(name: &str, region: &'a str) -> Result<Chain<'a>> {
        let is_named = !name.is_empty();
        let context = Context::new(&[("AWS_PROFILE", name)][..usize::from(is_named)]);
        let profile = load_profile(&context, None)?;
        Ok(Chain { context, profile, is_named, region })
    }

    pub fn credentials(&self) -> Result<Credential> {
        if !self.is_named && setting("AWS_ACCESS_KEY_ID").and(setting("AWS_SECRET_ACCESS_KEY")).is_some() {
            self.environment()
        } else if !self.is_named && setting("AWS_WEB_IDENTITY_TOKEN_FILE").is_some() {
            let name = setting("AWS_ROLE_SESSION_NAME");
            self.web_identity(WebIdentity::new(), name.as_deref())
        } else {
            self.of_profile(&self.profile, 0)
        }
    }

    fn of_profile(&self, profile: &Profile, depth: usize) -> Result<Credential> {
        let (name, role) = (profile.name(), profile.get("role_arn"));
        let subject = format!("the AWS profile `{name}`");
        if name != "default" && PROFILE_SETTINGS.iter().all(|key| profile.get(key).is_none()) {
            bail!(CloudCredentials, "there is no AWS profile `{name}`");
        } else if depth > MOST_SOURCE_PROFILES {
            bail!(CloudCredentials, "the `source_profile` settings of {subject} form a cycle");
        } else if role.and(profile.get("mfa_serial")).is_some() {
            bail!(CloudCredentials, "{subject} needs an MFA code, which cannot be asked for here");
        }
        let session_name = profile.get("role_session_name");
        let source = if let Some(source) = profile.get("source_profile").filter(|source| *source != name) {
            self.of_profile(&load_profile(&self.context, Some(source))?, depth + 1)?
        } else if profile.get("aws_access_key_id").is_some() {
            self.context.fetch(&subject, ProfileCredentialProvider::new().with_profile(name))?
        } else if let Some(source) = profile.get("credential_source") {
            match source {
                "Environment" => self.environment()?,
                "EcsContainer" => self.container()?,
                "Ec2InstanceMetadata" => self.instance()?,
                _ => bail!(CloudCredentials, "{subject} has the unknown `credential_source` `{source}`"),
            }
        } else if let Some((role, file)) = role.zip(profile.get("web_identity_token_file")) {
            return self.web_identity(WebIdentity::with_config(role.to_owned(), file.into()), session_name);
        } else if profile.get("sso_account_id").is_some() {
            let credentials = self.context.fetch(&subject, SSOCredentialProvider::new().with_profile(name));
            credentials.map_err(|fault| fault.hint(format!("run `aws sso login --profile {name}`")))?
        } else if let Some(command) = profile.get("credential_process") {
            self.context.fetch(&subject, ProcessCredentialProvider::new().with_command(command))?
        } else if setting("AWS_CONTAINER_CREDENTIALS_FULL_URI")
            .or(setting("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"))
            .is_some()
        {
            self.container()?
        } else {
            self.instance().map_err(|fault| {
                fault!(CloudCredentials, "there are no AWS credentials in the environment or in {subject}")
                    .note(&fault.message)
            })?
        };
        match role {
            Some(role) => self.assume(source, role, session_name.unwrap_or(SESSION_NAME), profile.get("external_id")),
            None => Ok(source),
        }
    }

    fn environment(&self) -> Result<Credential> {
        self.context.fetch("AWS_ACCESS_KEY_ID", EnvCredentialProvider::new())
    }

    fn container(&self) -> Result<Credential> {
        self.context.fetch("the container's AWS credentials endpoint", ECSCredentialProvider::new())
    }

    fn instance(&self) -> Result<Credential> {
        self.context.fetch("the EC2 metadata service", IMDSv2CredentialProvider::new())
    }

    fn web_identity(&self, provider: WebIdentity, session_name: Option<&str>) -> Result<Credential> {
        let provider = provider.with_role_session_name(session_name.unwrap_or(SESSION_NAME).to_owned());
        let provider = provider.with_region(self.region.to_owned()).with_regional_sts_endpoint();
        self.context.fetch("the AWS web identity", provider)
    }

    pub fn assume(&self, source: Credential, role: &str, session_name: &str, id: Option<&str>) -> Result<Credential> {
        let mut keys = StaticCredentialProvider::new(&source.access_key_id, &source.secret_access_key);
        if let Some(token) = &source.session_token {
            keys = keys.with_session_token(token);
        }
        let signer = Signer::new(self.context.reqsign.clone(), keys, RequestSigner::new("sts", self.region));
        let mut provider = AssumeRoleCredentialProvider::new(role.to_owned(), signer)
            .with_role_session_name(session_name.to_owned())
            .with_region(self.region.to_owned())
            .with_regional_sts_endpoint();
        if let Some(id) = id {
            provider = provider.with_external_id(id.to_owned());
        }
        self.context.fetch(&format!("the AWS role `{role}`"), provider)
    }
}

fn load_profile(context: &Context, name: Option<&str>) -> Result<Profile> {
    let config = name.map_or_else(SharedConfig::new, |name| SharedConfig::new().with_profile(name));
    block_on(config.load(&context.reqsign))?
        .map_err(|_| fault!(CloudCredentials, "AWS's `config` or `credentials` file is not in INI format"))
}
