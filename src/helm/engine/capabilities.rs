//! `.Capabilities`: what helm 4.2.0 assumes of a cluster that it cannot ask.

use base::Result;
use gotemplate::{Function, List, ListType, Map, Object, Param, Value};

const DEFAULT_KUBE_VERSION: &str = "v1.36.0";

const API_VERSIONS: &str = "v1 admissionregistration.k8s.io/v1 admissionregistration.k8s.io/v1alpha1 \
    admissionregistration.k8s.io/v1beta1 internal.apiserver.k8s.io/v1alpha1 apps/v1 apps/v1beta1 apps/v1beta2 \
    authentication.k8s.io/v1 authentication.k8s.io/v1alpha1 authentication.k8s.io/v1beta1 authorization.k8s.io/v1 \
    authorization.k8s.io/v1beta1 autoscaling/v1 autoscaling/v2 batch/v1 batch/v1beta1 certificates.k8s.io/v1 \
    certificates.k8s.io/v1beta1 certificates.k8s.io/v1alpha1 coordination.k8s.io/v1alpha2 coordination.k8s.io/v1beta1 \
    coordination.k8s.io/v1 discovery.k8s.io/v1 discovery.k8s.io/v1beta1 events.k8s.io/v1 events.k8s.io/v1beta1 \
    extensions/v1beta1 flowcontrol.apiserver.k8s.io/v1 flowcontrol.apiserver.k8s.io/v1beta1 \
    flowcontrol.apiserver.k8s.io/v1beta2 flowcontrol.apiserver.k8s.io/v1beta3 networking.k8s.io/v1 \
    networking.k8s.io/v1beta1 node.k8s.io/v1 node.k8s.io/v1alpha1 node.k8s.io/v1beta1 policy/v1 policy/v1beta1 \
    rbac.authorization.k8s.io/v1 rbac.authorization.k8s.io/v1beta1 rbac.authorization.k8s.io/v1alpha1 \
    resource.k8s.io/v1 resource.k8s.io/v1beta2 resource.k8s.io/v1beta1 resource.k8s.io/v1alpha3 \
    scheduling.k8s.io/v1alpha2 scheduling.k8s.io/v1beta1 scheduling.k8s.io/v1 storage.k8s.io/v1beta1 storage.k8s.io/v1 \
    storage.k8s.io/v1alpha1 storagemigration.k8s.io/v1beta1 apiextensions.k8s.io/v1beta1 apiextensions.k8s.io/v1";

/// The name of each field, its name in JSON, and its value.
const HELM_VERSION: [(&str, &str, &str); 5] = [
    ("Version", "version", "v4.2.0"),
    ("GitCommit", "git_commit", "06468084e85c244c712834933d25ea232a4c2093"),
    ("GitTreeState", "git_tree_state", "clean"),
    ("GoVersion", "go_version", "go1.26.3"),
    ("KubeClientVersion", "kube_client_version", "v1.36"),
];

static VERSION_SET: &ListType = &ListType {
    name: "common.VersionSet",
    methods: &[Function::new("Has", &[Param::STRING], |_, args| {
        Ok(args[0].as_list().is_some_and(|known| known.iter().any(|it| it.bytes() == args[1].bytes())).into())
    })],
};

/// `extra` lists more API versions, of which each may be several with commas between them.
pub fn object(version: &KubeVersion, extra: &[String]) -> Value {
    let extra = extra.iter().flat_map(|listed| listed.split(',')).filter(|name| !name.is_empty());
    let api_versions = List::of(VERSION_SET, API_VERSIONS.split(' ').chain(extra).map(Value::from).collect());
    Value::object(Capabilities([
        ("KubeVersion", Value::object(version.clone())),
        ("APIVersions", api_versions.into()),
        ("HelmVersion", Value::object(HelmVersion)),
    ]))
}

struct Capabilities([(&'static str, Value); 3]);

impl Object for Capabilities {
    fn type_name(&self) -> &'static str {
        "*common.Capabilities"
    }

    fn fields(&self) -> Vec<(&'static str, Value)> {
        self.0.to_vec()
    }
}

struct HelmVersion;

impl Object for HelmVersion {
    fn type_name(&self) -> &'static str {
        "version.BuildInfo"
    }

    fn fields(&self) -> Vec<(&'static str, Value)> {
        HELM_VERSION.iter().map(|&(name, _, value)| (name, value.into())).collect()
    }

    fn json(&self) -> Option<Value> {
        Some(HELM_VERSION.iter().map(|&(_, name, value)| (name, value.into())).collect::<Map>().into())
    }
}

#[derive(Clone)]
pub struct KubeVersion {
    /// As it was given, such as `v1.29.3-gke.1`.
    pub version: String,
    /// Without the suffix.
    pub numbers: String,
    major: u64,
    minor: u64,
}

impl KubeVersion {
    pub fn parse(given: &str) -> Result<KubeVersion> {
        let given = if given.is_empty() { DEFAULT_KUBE_VERSION } else { given };
        let bare = given.strip_prefix('v').unwrap_or(given);
        let dotted = bare.split(|character: char| !character.is_ascii_digit() && character != '.').next();
        let numbers: Vec<u64> = dotted.unwrap_or_default().split('.').map_while(|part| part.parse().ok()).collect();
        let [major, minor, ..] = numbers[..] else {
            return Err(
                fault!(HelmFailed, "`{given}` is not a version of Kubernetes").hint("write one such as `1.34.0`")
            );
        };
        let numbers = numbers.iter().map(u64::to_string).collect::<Vec<_>>().join(".");
        Ok(KubeVersion { version: format!("v{bare}"), numbers: format!("v{numbers}"), major, minor })
    }
}

impl Object for KubeVersion {
    fn type_name(&self) -> &'static str {
        "common.KubeVersion"
    }

    fn fields(&self) -> Vec<(&'static str, Value)> {
        vec![
            ("Version", self.version.as_str().into()),
            ("normalizedVersion", self.numbers.as_str().into()),
            ("Major", self.major.to_string().into()),
            ("Minor", self.minor.to_string().into()),
        ]
    }

    fn methods(&self) -> &'static [Function] {
        fn text(receiver: &Value, pick: fn(&KubeVersion) -> &str) -> Result<Value> {
            Ok(receiver.as_object().map_or("", pick).into())
        }
        static METHODS: &[Function] = &[
            Function::new("GitVersion", &[], |_, args| text(&args[0], |it| &it.version)),
            Function::new("String", &[], |_, args| text(&args[0], |it| &it.numbers)),
        ];
        METHODS
    }

    fn string(&self) -> Option<String> {
        Some(self.numbers.clone())
    }
}
