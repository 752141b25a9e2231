//! The fields that kustomize's transformers act on unless told of more.
//!
//! A kind is written `Kind`, `version/Kind` or `group/version/Kind`; an empty part matches anything.

use std::sync::LazyLock;

use base::path::last_slash;
use ecow::{EcoString, EcoVec};

use super::specs::DefaultList;
use super::{NameReference, SpecList, Specs};
use crate::model::field::{FieldSpec, Gvk};

impl Specs {
    pub fn defaults() -> Specs {
        static NAMES: DefaultList = LazyLock::new(|| List::default().at(&[""], &["metadata/name"]).sorted());
        static NAMESPACES: DefaultList = LazyLock::new(|| namespaces().sorted());
        static SELECTORS: DefaultList = LazyLock::new(|| selectors(template_labels()).sorted());
        static TEMPLATE_LABELS: DefaultList = LazyLock::new(|| template_labels().sorted());
        static ANNOTATIONS: DefaultList = LazyLock::new(|| annotations().sorted());
        static VAR_REFERENCES: DefaultList = LazyLock::new(|| var_references().sorted());
        static IMAGES: DefaultList = LazyLock::new(|| images().sorted());
        static REPLICAS: DefaultList = LazyLock::new(|| replicas().sorted());
        static NAME_REFERENCES: LazyLock<EcoVec<NameReference>> = LazyLock::new(|| {
            let name_reference = name_references().into_iter().map(reference).collect();
            Specs { name_reference, ..Specs::default() }.sorted().name_reference
        });
        Specs {
            name_prefix: SpecList::from(&NAMES),
            name_suffix: SpecList::from(&NAMES),
            namespace: SpecList::from(&NAMESPACES),
            common_labels: SpecList::from(&SELECTORS),
            labels: SpecList::default(),
            template_labels: SpecList::from(&TEMPLATE_LABELS),
            common_annotations: SpecList::from(&ANNOTATIONS),
            var_reference: SpecList::from(&VAR_REFERENCES),
            images: SpecList::from(&IMAGES),
            replicas: SpecList::from(&REPLICAS),
            name_reference: NAME_REFERENCES.clone(),
        }
    }
}

const POD: (&str, &str) = ("Pod", "spec/");
const CONTROLLER: (&str, &str) = ("ReplicationController", POD_TEMPLATE);
const DEPLOYMENT: (&str, &str) = ("Deployment", POD_TEMPLATE);
const REPLICA_SET: (&str, &str) = ("ReplicaSet", POD_TEMPLATE);
const DAEMON_SET: (&str, &str) = ("DaemonSet", POD_TEMPLATE);
const STATEFUL_SET: (&str, &str) = ("StatefulSet", POD_TEMPLATE);
const JOB: (&str, &str) = ("Job", POD_TEMPLATE);
const CRON_JOB: (&str, &str) = ("CronJob", "spec/jobTemplate/spec/template/spec/");
const POD_TEMPLATE: &str = "spec/template/spec/";

const ROLE_BINDING: &str = "rbac.authorization.k8s.io//RoleBinding";
const CLUSTER_ROLE_BINDING: &str = "rbac.authorization.k8s.io//ClusterRoleBinding";
const API_SERVICE: &str = "apiregistration.k8s.io//APIService";

fn gvk(written: &str) -> Gvk {
    let mut rest = written;
    let mut next = || {
        let slash = last_slash(rest);
        let part = &rest[slash.map_or(0, |slash| slash + 1)..];
        rest = &rest[..slash.unwrap_or(0)];
        EcoString::from(part)
    };
    Gvk { kind: next(), version: next(), group: next() }
}

fn reference((target, referrers): (&str, List)) -> NameReference {
    NameReference { target: gvk(target), referrers: referrers.done() }
}

#[derive(Default)]
struct List(Vec<FieldSpec>);

impl List {
    fn push(&mut self, kind: &str, prefix: &str, paths: &[&str], create: bool) {
        let gvk = gvk(kind);
        for path in paths {
            let mut whole = EcoString::with_capacity(prefix.len() + path.len());
            whole.push_str(prefix);
            whole.push_str(path);
            self.0.push(FieldSpec { gvk: gvk.clone(), path: whole, create, is_default: true });
        }
    }

    /// Fields that are left alone where they are missing.
    fn at(mut self, kinds: &[&str], paths: &[&str]) -> List {
        kinds.iter().for_each(|kind| self.push(kind, "", paths, false));
        self
    }

    /// Fields that are made where they are missing.
    fn creating(mut self, kinds: &[&str], paths: &[&str]) -> List {
        kinds.iter().for_each(|kind| self.push(kind, "", paths, true));
        self
    }

    /// Fields of the pod spec, given each kind's way to it.
    fn in_pods(mut self, kinds: &[(&str, &str)], paths: &[&str]) -> List {
        kinds.iter().for_each(|(kind, prefix)| self.push(kind, prefix, paths, false));
        self
    }

    fn done(self) -> SpecList {
        self.0.into()
    }

    fn sorted(self) -> SpecList {
        let mut list = self.done();
        list.sort();
        list
    }
}

fn namespaces() -> List {
    List::default()
        .creating(&["Namespace"], &["metadata/name"])
        .creating(&[API_SERVICE], &["spec/service/namespace"])
        .at(
            &["apiextensions.k8s.io//CustomResourceDefinition"],
            &["spec/conversion/webhook/clientConfig/service/namespace"],
        )
}

fn template_labels() -> List {
    let owners =
        ["v1/ReplicationController", "Deployment", "ReplicaSet", "DaemonSet", "apps//StatefulSet", "batch//Job"];
    List::default()
        .creating(&[""], &["metadata/labels"])
        .creating(&owners, &["spec/template/metadata/labels"])
        .creating(&["apps//StatefulSet"], &["spec/volumeClaimTemplates[]/metadata/labels"])
        .creating(
            &["batch//CronJob"],
            &["spec/jobTemplate/metadata/labels", "spec/jobTemplate/spec/template/metadata/labels"],
        )
}

fn selectors(labels: List) -> List {
    let placement = [
        "affinity/podAffinity/preferredDuringSchedulingIgnoredDuringExecution/podAffinityTerm/labelSelector/matchLabels",
        "affinity/podAffinity/requiredDuringSchedulingIgnoredDuringExecution/labelSelector/matchLabels",
        "affinity/podAntiAffinity/preferredDuringSchedulingIgnoredDuringExecution/podAffinityTerm/labelSelector/matchLabels",
        "affinity/podAntiAffinity/requiredDuringSchedulingIgnoredDuringExecution/labelSelector/matchLabels",
        "topologySpreadConstraints/labelSelector/matchLabels",
    ];
    let peers = [
        "spec/podSelector/matchLabels",
        "spec/ingress/from/podSelector/matchLabels",
        "spec/egress/to/podSelector/matchLabels",
    ];
    labels
        .creating(&["v1/Service", "v1/ReplicationController"], &["spec/selector"])
        .creating(&["Deployment", "ReplicaSet", "DaemonSet", "apps//StatefulSet"], &["spec/selector/matchLabels"])
        .in_pods(&[("apps//Deployment", POD_TEMPLATE), ("apps//StatefulSet", POD_TEMPLATE)], &placement)
        .at(&["batch//Job", "policy//PodDisruptionBudget"], &["spec/selector/matchLabels"])
        .at(&["batch//CronJob"], &["spec/jobTemplate/spec/selector/matchLabels"])
        .at(&["networking.k8s.io//NetworkPolicy"], &peers)
}

fn annotations() -> List {
    let owners = ["v1/ReplicationController", "Deployment", "ReplicaSet", "DaemonSet", "StatefulSet", "batch//Job"];
    List::default()
        .creating(&[""], &["metadata/annotations"])
        .creating(&owners, &["spec/template/metadata/annotations"])
        .creating(
            &["batch//CronJob"],
            &["spec/jobTemplate/metadata/annotations", "spec/jobTemplate/spec/template/metadata/annotations"],
        )
}

fn images() -> List {
    let mut list = List::default();
    for pod in ["spec/", POD_TEMPLATE] {
        list.push("", pod, &["containers[]/image", "initContainers[]/image", "volumes[]/image/reference"], true);
    }
    list
}

fn replicas() -> List {
    List::default().creating(&["Deployment", "ReplicationController", "ReplicaSet", "StatefulSet"], &["spec/replicas"])
}

fn var_references() -> List {
    let in_containers = [
        "containers/args",
        "containers/command",
        "containers/env/value",
        "containers/volumeMounts/mountPath",
        "initContainers/args",
        "initContainers/command",
        "initContainers/env/value",
        "initContainers/volumeMounts/mountPath",
    ];
    List::default()
        .in_pods(&[POD, DEPLOYMENT, REPLICA_SET, DAEMON_SET, STATEFUL_SET, JOB, CRON_JOB], &in_containers)
        .in_pods(&[POD, DEPLOYMENT, REPLICA_SET, DAEMON_SET, JOB], &["volumes/nfs/server"])
        .at(&["CronJob"], &["spec/jobTemplate/spec/template/volumes/nfs/server"])
        .at(&["StatefulSet"], &["spec/volumeClaimTemplates/spec/nfs/server"])
        .at(&["PersistentVolume"], &["spec/nfs/server"])
        .at(&["Deployment"], &["spec/template/metadata/annotations"])
        .at(&["Ingress"], &["spec/rules/host", "spec/tls/hosts", "spec/tls/secretName"])
        .at(&["Service"], &["spec/ports/port", "spec/ports/targetPort"])
        .at(&[""], &["metadata/labels", "metadata/annotations"])
}

/// The kinds whose pods may name a ConfigMap or Secret.
const DATA_USERS: [(&str, &str); 8] = [
    ("v1/Pod", "spec/"),
    ("PodTemplate", "template/spec/"),
    DEPLOYMENT,
    REPLICA_SET,
    DAEMON_SET,
    STATEFUL_SET,
    JOB,
    CRON_JOB,
];

fn config_map_references() -> List {
    let in_pods = [
        "volumes/configMap/name",
        "volumes/projected/sources/configMap/name",
        "containers/env/valueFrom/configMapKeyRef/name",
        "containers/envFrom/configMapRef/name",
        "initContainers/env/valueFrom/configMapKeyRef/name",
        "initContainers/envFrom/configMapRef/name",
    ];
    List::default()
        .in_pods(&DATA_USERS, &in_pods)
        .at(&["Node"], &["spec/configSource/configMap"])
        .at(&["Role", "ClusterRole"], &["rules/resourceNames"])
        .at(&["Ingress"], &[r"metadata/annotations/nginx.ingress.kubernetes.io\/fastcgi-params-configmap"])
}

fn secret_references() -> List {
    let in_pods = [
        "volumes/secret/secretName",
        "volumes/projected/sources/secret/name",
        "containers/env/valueFrom/secretKeyRef/name",
        "containers/envFrom/secretRef/name",
        "initContainers/env/valueFrom/secretKeyRef/name",
        "initContainers/envFrom/secretRef/name",
        "imagePullSecrets/name",
    ];
    // kustomize resolves `spec/tls/secretName` twice, which shows where one Secret's new name is another's old one.
    let in_ingresses = [
        "spec/tls/secretName",
        "spec/tls/secretName",
        r"metadata/annotations/ingress.kubernetes.io\/auth-secret",
        r"metadata/annotations/nginx.ingress.kubernetes.io\/auth-secret",
        r"metadata/annotations/nginx.ingress.kubernetes.io\/auth-tls-secret",
    ];
    let parameters =
        ["parameters/secretName", "parameters/adminSecretName", "parameters/userSecretName", "parameters/secretRef"];
    List::default()
        .in_pods(&DATA_USERS, &in_pods)
        .in_pods(&[("serving.knative.dev/v1/Service", POD_TEMPLATE)], &["containers/env/valueFrom/secretKeyRef/name"])
        .at(&["Ingress"], &in_ingresses)
        .at(&["ServiceAccount"], &["imagePullSecrets/name"])
        .at(&["StorageClass"], &parameters)
        .at(&["Role", "ClusterRole"], &["rules/resourceNames"])
        .at(&["PersistentVolume"], &["spec/azureFile/secretName"])
}

fn service_references() -> List {
    let backends = [
        "spec/backend/serviceName",
        "spec/defaultBackend/service/name",
        "spec/rules/http/paths/backend/serviceName",
        "spec/rules/http/paths/backend/service/name",
    ];
    let webhooks = [
        "admissionregistration.k8s.io//ValidatingWebhookConfiguration",
        "admissionregistration.k8s.io//MutatingWebhookConfiguration",
    ];
    List::default()
        .at(&["apps//StatefulSet"], &["spec/serviceName"])
        .at(&["Ingress"], &backends)
        .at(&[API_SERVICE], &["spec/service/name"])
        .at(&webhooks, &["webhooks/clientConfig/service"])
}

/// IngressClass is absent because kustomize's entry for it can match no resource.
fn name_references() -> [(&'static str, List); 15] {
    let at = |kinds, path| List::default().at(kinds, &[path]);
    let in_pods = |path| {
        List::default().in_pods(&[POD, CONTROLLER, DEPLOYMENT, DAEMON_SET, STATEFUL_SET, JOB, CRON_JOB], &[path])
    };
    let scaled = || at(&["HorizontalPodAutoscaler"], "spec/scaleTargetRef/name");
    let storage_classes = at(&["PersistentVolume", "PersistentVolumeClaim"], "spec/storageClassName")
        .at(&["StatefulSet"], &["spec/volumeClaimTemplates/spec/storageClassName"]);
    let volumes = at(&["PersistentVolumeClaim"], "spec/volumeName").at(&["ClusterRole"], &["rules/resourceNames"]);
    let policies = at(&["admissionregistration.k8s.io//ValidatingAdmissionPolicyBinding"], "spec/policyName");
    [
        ("Deployment", scaled()),
        ("ReplicationController", scaled()),
        ("ReplicaSet", scaled()),
        ("StatefulSet", scaled()),
        ("v1/ConfigMap", config_map_references()),
        ("v1/Secret", secret_references()),
        ("v1/Service", service_references()),
        ("rbac.authorization.k8s.io//Role", at(&[ROLE_BINDING], "roleRef/name")),
        ("rbac.authorization.k8s.io//ClusterRole", at(&[ROLE_BINDING, CLUSTER_ROLE_BINDING], "roleRef/name")),
        ("v1/ServiceAccount", in_pods("serviceAccountName").at(&[ROLE_BINDING, CLUSTER_ROLE_BINDING], &["subjects"])),
        ("v1/PersistentVolumeClaim", in_pods("volumes/persistentVolumeClaim/claimName")),
        ("v1/PersistentVolume", volumes),
        ("storage.k8s.io/v1/StorageClass", storage_classes),
        ("scheduling.k8s.io/v1/PriorityClass", in_pods("priorityClassName")),
        ("admissionregistration.k8s.io//ValidatingAdmissionPolicy", policies),
    ]
}
