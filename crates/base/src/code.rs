//! The codes of errors and warnings.

use strum::{EnumMessage, EnumString, IntoStaticStr, VariantArray};

/// The kind of a fault. Its kebab-case name is released, so a variant is never renamed.
///
/// Variants are in alphabetical order. Each doc comment is the code's entry in the manual.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumMessage, EnumString, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Code {
    /// A base or component is named by an absolute path.
    AbsoluteBase,
    /// An option sets a key that the kustomization sets already.
    AlreadySet,
    /// A name in a resource could refer to more than one resource.
    AmbiguousReference,
    /// A selector that must match one resource matches several.
    AmbiguousTarget,
    /// A file listed under `crds` is not a map of OpenAPI definitions.
    BadCrds,
    /// The annotation that copies a resource into namespaces cannot be applied.
    BadFanOut,
    /// A field path is malformed.
    BadFieldPath,
    /// A field spec has a path that cannot be followed.
    BadFieldSpec,
    /// An entry of a generator's `files` is neither `path` nor `key=path`.
    BadFileEntry,
    /// A flag has a value of the wrong form.
    BadFlag,
    /// A key that was named is not an age, SSH or PGP private key.
    BadKey,
    /// A kustomization has a wrong `kind`, `apiVersion` or combination of fields.
    BadKustomization,
    /// A generator's literal does not have the form `KEY=value`.
    BadLiteral,
    /// A function's mount is outside the kustomization's folder.
    BadMount,
    /// The `openapi` field, or the document that it names, is malformed.
    BadOpenapi,
    /// A patch is malformed, or lacks its text or its target.
    BadPatch,
    /// A regular expression or a glob is malformed.
    BadPattern,
    /// The configuration of a plugin is incomplete or malformed.
    BadPluginConfig,
    /// A field that refers to another resource holds neither a name nor a map with a name.
    BadReference,
    /// A replacement is malformed.
    BadReplacement,
    /// A JSON Schema, or a file of CustomResourceDefinitions, is malformed.
    BadSchema,
    /// A label or annotation selector is malformed.
    BadSelector,
    /// A selector, a pattern or a transformer matches more than it seems to.
    BroadMatch,
    /// A resource cannot be encrypted again without exposing a secret or changing who can read it.
    CannotSeal,
    /// A patch reorders the items of a list whose order matters.
    ChangedOrder,
    /// A chart must be rendered, and this build of Overseal leaves charts out.
    ChartsUnavailable,
    /// Flux Kustomizations or HelmReleases wait for each other through `dependsOn`.
    CircularDependency,
    /// kpt would write a secret value into the package in clear text.
    ClearSecret,
    /// Another step of a kpt pipeline gets decrypted secrets.
    ClearTextStep,
    /// A file names a key vault that is not one of Azure's, and that no setting allows.
    CloudAddress,
    /// No credentials for a cloud were found, or they cannot be used.
    CloudCredentials,
    /// A cloud service refused a request, or gave an answer that cannot be used.
    CloudFailed,
    /// A cloud service cannot be reached, does not answer, or stays busy.
    CloudUnavailable,
    /// A committed file asks kpt for clear text.
    CommittedDecrypt,
    /// A committed configuration holds a private key.
    CommittedKey,
    /// Two field specs for one path disagree on `create`.
    ConflictingFieldSpecs,
    /// A string holds a control character that kustomize cannot print.
    ControlCharacter,
    /// Bases or sources refer to each other in a cycle.
    Cycle,
    /// A kustomization uses a field that kustomize has deprecated.
    DeprecatedField,
    /// A line of an env file is neither `KEY=value` nor a comment.
    DotenvSyntax,
    /// A patch or a generator removes content that it does not mention.
    DroppedContent,
    /// Two configurations of the function have one name.
    DuplicateConfig,
    /// A map has the same key twice.
    DuplicateKey,
    /// A var is declared twice.
    DuplicateVar,
    /// An edit ended without a result that could be saved.
    EditAbandoned,
    /// The editor cannot be run, or it failed.
    Editor,
    /// A kustomization has no content.
    EmptyKustomization,
    /// A kustomization that the function renders yields no resource.
    EmptyOutput,
    /// A file is not valid UTF-8 or UTF-16.
    Encoding,
    /// A field is encrypted, but its value would have to appear in clear text.
    EncryptedField,
    /// kpt would reorder an encrypted JSON file, which could then no longer be decrypted.
    EncryptedJson,
    /// A chart gets a values file that is still encrypted.
    EncryptedValues,
    /// A field path leads to no field.
    FieldNotFound,
    /// Another program has changed a file that was about to be replaced.
    FileChanged,
    /// A file that must be new exists already.
    FileExists,
    /// A file or folder does not exist.
    FileNotFound,
    /// The npm package's small module lacks the code for this, so the package loads the full one.
    FullModuleNeeded,
    /// A function was not run, because it is not enabled or names no program.
    FunctionSkipped,
    /// git cannot be run, or it failed.
    Git,
    /// A chart's name, version or address is malformed.
    HelmChart,
    /// A chart, or the wanted version of it, does not exist.
    HelmChartNotFound,
    /// A downloaded chart does not have the digest that its server states.
    HelmDigest,
    /// A kustomization has a chart, and charts are not enabled.
    HelmDisabled,
    /// A chart cannot be rendered.
    HelmFailed,
    /// The helm program cannot be run.
    HelmMissing,
    /// A Helm parameter is not a path to a value.
    HelmParameter,
    /// A chart repository's index or archive cannot be read.
    HelmRepository,
    /// A chart's values schema refers to a file or URL that the build may not read.
    HelmSchema,
    /// A chart's values were not checked against its schema.
    HelmSchemaSkipped,
    /// A chart needs the helm program, which this host cannot run.
    HelmUnavailable,
    /// Two resources have the same kind, name and namespace.
    IdConflict,
    /// A field has no effect.
    IgnoredField,
    /// A flag has no effect, because the kustomization overrides it.
    IgnoredFlag,
    /// A replacement leaves its target unchanged.
    IgnoredReplacement,
    /// Text after the end of a YAML document is ignored.
    IgnoredText,
    /// An INI file is malformed.
    IniSyntax,
    /// The API server would refuse a resource.
    InvalidResource,
    /// A Secret has a value, key or type that the API server would refuse.
    InvalidSecret,
    /// A field has a value that is not allowed there.
    InvalidValue,
    /// A file, folder or stream cannot be read or written.
    Io,
    /// A JSON file is malformed.
    JsonSyntax,
    /// A resource would reach the cluster with an `ENC[...]` value.
    LeftoverCiphertext,
    /// An input exceeds one of the documented limits.
    Limit,
    /// A kustomization reads a file outside its own folder.
    LoadRestriction,
    /// The lock file is malformed.
    LockInvalid,
    /// Fetched or vendored files are not those that the lock file pins.
    LockMismatch,
    /// `--locked` was given, and there is no lock file.
    LockMissing,
    /// The lock file does not pin a remote that the build needs.
    LockStale,
    /// The lock file or vendored tree was written by a newer Overseal.
    LockVersion,
    /// Another step of a kpt pipeline may break the MAC of an encrypted resource.
    MacAtRisk,
    /// A `dependsOn` names a Kustomization or HelmRelease that the cluster does not have.
    MissingDependency,
    /// A required field is missing.
    MissingField,
    /// A Secret or ConfigMap lacks a key that another object refers to.
    MissingKey,
    /// A document has no `kind`.
    MissingKind,
    /// A resource or generator has no name.
    MissingName,
    /// Something could not be rendered or checked without decrypting a file.
    NeedsKey,
    /// Argo CD decrypts these values, or resolves these placeholders, only through the plugin.
    NeedsPlugin,
    /// A generator of an ApplicationSet needs an external service, so its Applications are not rendered.
    NeedsService,
    /// A function asks for the network, and `--network` was not given.
    NetworkDisabled,
    /// Flux would not decrypt a file, because its Kustomization has no `decryption`.
    NoDecryption,
    /// A folder has no kustomization file.
    NoKustomization,
    /// The host provides no random bytes.
    NoRandomness,
    /// The function's standard input holds no ResourceList.
    NoResourceList,
    /// A map has a key that is not a string.
    NonStringKey,
    /// A folder is named where a file is needed.
    NotAFile,
    /// A file is named where a folder is needed.
    NotAFolder,
    /// A document is not a Kubernetes resource.
    NotAResource,
    /// The other program cannot build a folder, so the two outputs were not compared.
    NotCompared,
    /// A folder is a repository of its own, so its clusters were not looked at.
    NestedRepository,
    /// `pack` left something out of the package.
    NotPacked,
    /// An Application or ApplicationSet is in a namespace where Argo CD does not look for it.
    NotWatched,
    /// The input holds nothing that could be rendered.
    NothingToRender,
    /// The output differs from that of the program it was compared with.
    OutputDiffers,
    /// The function's output folder holds a file that the function did not write.
    OutputTaken,
    /// A path leads out of the remote source or repository that it belongs to.
    OutsideClone,
    /// A path leads out of the kpt package.
    OutsidePackage,
    /// A remote source refers to something outside its repository.
    OutsideRepository,
    /// A path is outside the folder that the build is confined to.
    OutsideRoot,
    /// A packed file differs from the file that it was packed from.
    PackStale,
    /// A patch and its resource have different shapes at one field.
    PatchMismatch,
    /// A `test` operation of a JSON patch failed.
    PatchTestFailed,
    /// An annotation for placeholders is used on a resource that cannot take it.
    PlaceholderAnnotation,
    /// A secret has no key of the name that a placeholder gives.
    PlaceholderKey,
    /// A placeholder was left unresolved.
    PlaceholderLeft,
    /// A placeholder's modifier cannot be applied to its value.
    PlaceholderModifier,
    /// A placeholder names a path that is not allowed or is not a secret.
    PlaceholderPath,
    /// A setting for placeholders has a value that is not supported.
    PlaceholderSetting,
    /// The secret store cannot be read.
    PlaceholderStore,
    /// A placeholder is malformed.
    PlaceholderSyntax,
    /// A placeholder's value has a type that is not allowed in that place.
    PlaceholderType,
    /// A placeholder asks for a version of a secret that has no versions.
    PlaceholderVersion,
    /// A plugin cannot be started, or it failed.
    PluginFailed,
    /// A legacy plugin's program does not exist.
    PluginNotFound,
    /// A kustomization uses a plugin, and plugins are not enabled.
    PluginsDisabled,
    /// A kustomization uses a plugin, and this host cannot run programs.
    PluginsUnavailable,
    /// A SOPS file is not encrypted to the recipients that its creation rule names.
    RecipientsDiffer,
    /// A generated name's hash suffix was computed from redacted values, so it differs from the real one.
    RedactedHash,
    /// A generator reads a file whose bytes kpt changes.
    ReformattedData,
    /// A server's TLS certificate is not trusted.
    RemoteCertificate,
    /// A credentials file or folder is malformed.
    RemoteCredentials,
    /// The remote policy forbids fetching a URL.
    RemoteDenied,
    /// A remote cannot be fetched.
    RemoteFailed,
    /// An SSH server's host key is unknown or has changed.
    RemoteHostKey,
    /// An SSH server refused the key.
    RemoteKeyRefused,
    /// A server refused the credentials.
    RemoteLoginRefused,
    /// A repository or file does not exist at its URL.
    RemoteNotFound,
    /// A remote is not in the cache, and `--offline` forbids fetching it.
    RemoteOffline,
    /// A remote repository lacks the folder or file that the URL names.
    RemotePathNotFound,
    /// A program that a remote needs, such as git or ssh, is not installed.
    RemoteProgramMissing,
    /// A part of a URL's query is ignored.
    RemoteQuery,
    /// A repository has no such branch, tag or commit.
    RemoteRefNotFound,
    /// A server did not answer in time.
    RemoteTimeout,
    /// A remote is not vendored, and this host cannot fetch it.
    RemoteUnavailable,
    /// A server cannot be reached.
    RemoteUnreachable,
    /// A remote is not signed by a trusted key.
    RemoteUnsigned,
    /// A URL is malformed.
    RemoteUrl,
    /// A kustomization has a field twice, and only the last counts.
    RepeatedField,
    /// A resource replaces an earlier one with the same identity.
    RepeatedResource,
    /// The build has no resource of the name that was asked for.
    ResourceNotFound,
    /// A plugin's configuration holds a secret value that would reach a file or a command line.
    SecretInPluginConfig,
    /// A file holds a Secret's values in clear text.
    SecretNotEncrypted,
    /// The secret store has no secret at a placeholder's path.
    SecretNotFound,
    /// A file that is to be encrypted is encrypted already.
    SopsAlreadyEncrypted,
    /// A SOPS file has a comment that is not encrypted.
    SopsClearComment,
    /// The program that `--sops-command` names cannot be run, or it failed.
    SopsCommand,
    /// A `.sops.yaml` file is malformed or misnamed.
    SopsConfig,
    /// Both sides of a merge have changed the same value of a SOPS file.
    SopsConflict,
    /// A SOPS file is damaged.
    SopsDamaged,
    /// The path given to `--extract` is malformed or leads nowhere.
    SopsExtract,
    /// A SOPS file holds a clear value where its rule calls for an encrypted one.
    SopsHalfEncrypted,
    /// A key cannot be used.
    SopsKey,
    /// A SOPS file was changed after it was encrypted, so its MAC does not match.
    SopsMac,
    /// None of the available keys decrypts a SOPS file.
    SopsNoKey,
    /// A file that must be a SOPS file is not one.
    SopsNotEncrypted,
    /// A SOPS file's rule leaves every value in clear text.
    SopsNothingEncrypted,
    /// A file cannot be encrypted to its recipients.
    SopsRecipients,
    /// A rule for what to encrypt is malformed, or would leave a secret value in clear text.
    SopsRule,
    /// An encrypted value was changed or moved.
    SopsTampered,
    /// A file holds something that the SOPS format cannot store.
    SopsUnsupported,
    /// A value that is being encrypted will decrypt to different text than was written.
    SopsValueChanged,
    /// A source or other object that Flux or Argo CD needs is not defined.
    SourceNotFound,
    /// A resource keeps a name or an image that the build changes elsewhere.
    StaleReference,
    /// A piece of a patch's own syntax ends up in the output as a key.
    StrayKey,
    /// There are warnings, and strict mode turns them into a failure.
    Strict,
    /// A Flux variable is not set, or its expression is malformed.
    Substitution,
    /// A value reaches the cluster in a different form than it seems to have.
    SuspectValue,
    /// A patch, replacement or other rule matches no resource.
    TargetNotFound,
    /// A Go template fails as it runs, or it calls `fail`.
    TemplateFailed,
    /// A Go template is malformed, or it names an unknown function or variable.
    TemplateSyntax,
    /// A folder has more than one kustomization file.
    TwoKustomizations,
    /// Two units of a cluster create the same object.
    TwoOwners,
    /// An Application refers to one repository at two revisions.
    TwoRevisions,
    /// An Application's source has options for two tools.
    TwoTools,
    /// The function was given a configuration of a kind that it does not know.
    UnknownConfig,
    /// A configuration has a field that does not exist.
    UnknownField,
    /// There is no built-in generator or transformer of that kind.
    UnknownPlugin,
    /// A values file names a `ref` that no source of the Application has.
    UnknownRef,
    /// A git revision does not exist or is not known.
    UnknownRevision,
    /// A manifest is next to a kustomization, but nothing lists it.
    UnlistedFile,
    /// The function's output holds ciphertext that `sops decrypt` refuses.
    UnreadableOutput,
    /// The input uses a feature that Overseal does not have.
    Unsupported,
    /// An `images` entry matches no image.
    UnusedImage,
    /// A patch's target matches no resource.
    UnusedPatch,
    /// The `select` of a replacement matches no resource.
    UnusedReplacement,
    /// A var is declared and never used.
    UnusedVar,
    /// A command or function was called in a way that is not allowed.
    Usage,
    /// A validator changed the resources, which only a transformer may do.
    ValidatorChangedResources,
    /// A file names a Vault server other than the one in VAULT_ADDR.
    VaultAddress,
    /// Vault's TLS certificate is not trusted.
    VaultCertificate,
    /// The wanted version of a Vault secret was deleted or destroyed.
    VaultDeleted,
    /// Vault denies access to a path.
    VaultDenied,
    /// Vault gave an answer that cannot be used.
    VaultFailed,
    /// Vault refused the token or the login.
    VaultLogin,
    /// Vault has no such secret or version.
    VaultNotFound,
    /// Vault is sealed.
    VaultSealed,
    /// A setting for Vault is malformed or not supported.
    VaultSetting,
    /// Vault did not answer in time.
    VaultTimeout,
    /// Vault is not ready to answer.
    VaultUnavailable,
    /// Vault cannot be reached.
    VaultUnreachable,
    /// A label that changes with each release is put into a selector.
    VersionInSelector,
    /// A Component is listed as a base, or a base as a Component.
    WrongKind,
    /// A resource ends up with a namespace that it cannot have, or without the one that was meant.
    WrongNamespace,
    /// A field holds a value of the wrong type.
    WrongType,
    /// A YAML file is malformed.
    YamlSyntax,
}

impl Code {
    pub const ALL: &[Code] = Code::VARIANTS;

    pub fn as_str(self) -> &'static str {
        self.into()
    }

    /// The code that a user has typed.
    pub fn named(name: &str) -> crate::Result<Code> {
        let names = Code::ALL.iter().map(|code| code.as_str());
        name.parse().map_err(|_| fault!(InvalidValue, "there is no code `{name}`").suggest(name, names))
    }

    /// What the code means, as the manual gives it.
    pub fn meaning(self) -> &'static str {
        self.get_documentation().unwrap_or_default()
    }

    /// Whether the input could not be reached or was not allowed, as opposed to being wrong.
    pub fn is_access_failure(self) -> bool {
        use Code::*;
        matches!(
            self,
            OutsideRoot
                | LockInvalid
                | LockMismatch
                | LockMissing
                | LockStale
                | LockVersion
                | RemoteCertificate
                | RemoteCredentials
                | RemoteDenied
                | RemoteFailed
                | RemoteHostKey
                | RemoteKeyRefused
                | RemoteLoginRefused
                | RemoteNotFound
                | RemoteOffline
                | RemotePathNotFound
                | RemoteProgramMissing
                | RemoteQuery
                | RemoteRefNotFound
                | RemoteTimeout
                | RemoteUnavailable
                | RemoteUnreachable
                | RemoteUnsigned
                | RemoteUrl
        )
    }
}

/// A `Diagnostic` holds its code as text, which is released.
impl PartialEq<Code> for &str {
    fn eq(&self, code: &Code) -> bool {
        *self == code.as_str()
    }
}
