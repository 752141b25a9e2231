//! A registry's demand for a bearer token, and the request to its issuer that meets it.

use base::Result;
use form_urlencoded::Serializer;
use zeroize::Zeroizing;

use crate::remote::Url;

#[derive(Debug, Default, PartialEq)]
pub struct Challenge {
    /// The URL of the issuer.
    pub realm: String,
    service: Option<String>,
    /// Separated by spaces.
    scopes: String,
}

impl Challenge {
    /// Reads a `WWW-Authenticate` header. `None` if it asks for something else, such as a password.
    pub fn bearer(header: &str) -> Option<Challenge> {
        let (_, mut rest) =
            header.trim().split_once(' ').filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))?;
        let mut challenge = Challenge::default();
        while let Some((name, after)) = rest.split_once('=') {
            let value;
            (value, rest) = match after.trim_start().strip_prefix('"') {
                Some(quoted) => quoted.split_once('"')?,
                None => after.trim_start().split_once(',').unwrap_or((after.trim(), "")),
            };
            match name.trim_matches([',', ' ', '\t']).to_ascii_lowercase().as_str() {
                "realm" => challenge.realm = value.to_owned(),
                "service" => challenge.service = Some(value.to_owned()),
                "scope" => challenge.scopes = value.to_owned(),
                _ => {}
            }
        }
        Some(challenge).filter(|challenge| !challenge.realm.is_empty())
    }

    /// The URL to GET a token from. It keeps the query that `issuer` has.
    pub fn url(&self, issuer: &Url, repository: &str) -> Result<Url> {
        let mut query = Serializer::new(issuer.query().trim_start_matches('?').to_owned());
        query.extend_pairs(self.scopes(repository).iter().map(|scope| ("scope", scope)));
        query.extend_pairs(self.service.iter().map(|service| ("service", service)));
        issuer.with_path(&format!("{}?{}", issuer.path(), query.finish()))
    }

    /// The form to POST, which exchanges a refresh token for a token.
    pub fn form(&self, repository: &str, refresh_token: &str) -> Zeroizing<String> {
        let mut form = Serializer::new(String::new());
        form.extend_pairs(self.service.iter().map(|service| ("service", service)));
        form.append_pair("scope", &self.scopes(repository).join(" "));
        form.extend_pairs([
            ("grant_type", "refresh_token"),
            ("client_id", "overseal"),
            ("refresh_token", refresh_token),
        ]);
        form.finish().into()
    }

    /// Behind a mirror, the scope that the registry asks for differs from the repository's own.
    fn scopes(&self, repository: &str) -> Vec<String> {
        let own = format!("repository:{repository}:pull");
        let asked = self.scopes.split_whitespace().filter(|scope| *scope != own).map(str::to_owned);
        asked.chain([own.clone()]).collect()
    }

    /// The token in the issuer's answer.
    pub fn issued_token(answer: &[u8]) -> Option<Zeroizing<String>> {
        let answer: serde_json::Value = serde_json::from_slice(answer).ok()?;
        let field = |name| answer[name].as_str().filter(|token| !token.is_empty());
        Some(field("access_token").or(field("token"))?.to_owned().into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_parameters_in_any_case_with_or_without_quotes() {
        let challenge =
            Challenge::bearer(r#"bearer Realm="https://a/t?x=1", scope="r:a:pull,push r:b:pull",service=s"#);
        let (realm, scopes) = ("https://a/t?x=1".to_owned(), "r:a:pull,push r:b:pull".to_owned());
        assert_eq!(challenge, Some(Challenge { realm, service: Some("s".to_owned()), scopes }));
        assert_eq!(Challenge::bearer(r#"Basic realm="registry""#), None);
    }
}
