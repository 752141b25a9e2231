//! The APIs that a chart finds in `.Capabilities` in a real cluster, if that has only the built-in ones.

use std::ops::RangeInclusive;

const ALWAYS: RangeInclusive<u32> = since(0);

const fn since(minor: u32) -> RangeInclusive<u32> {
    minor..=u32::MAX
}

/// What an API server serves by default, and in which minor versions of Kubernetes from 1.22 on.
const KINDS: [(&str, &str, RangeInclusive<u32>); 30] = [
    ("v1", "Binding ComponentStatus ConfigMap Endpoints Event LimitRange Namespace Node PersistentVolume", ALWAYS),
    ("v1", "PersistentVolumeClaim Pod PodTemplate ReplicationController ResourceQuota Secret", ALWAYS),
    ("v1", "Service ServiceAccount", ALWAYS),
    ("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration ValidatingWebhookConfiguration", ALWAYS),
    ("admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding", since(30)),
    ("apiextensions.k8s.io/v1", "CustomResourceDefinition", ALWAYS),
    ("apiregistration.k8s.io/v1", "APIService", ALWAYS),
    ("apps/v1", "ControllerRevision DaemonSet Deployment ReplicaSet StatefulSet", ALWAYS),
    ("authentication.k8s.io/v1", "TokenReview", ALWAYS),
    ("authentication.k8s.io/v1", "SelfSubjectReview", since(28)),
    ("authorization.k8s.io/v1", "LocalSubjectAccessReview SelfSubjectAccessReview", ALWAYS),
    ("authorization.k8s.io/v1", "SelfSubjectRulesReview SubjectAccessReview", ALWAYS),
    ("autoscaling/v1", "HorizontalPodAutoscaler", ALWAYS),
    ("autoscaling/v2", "HorizontalPodAutoscaler", since(23)),
    ("batch/v1", "CronJob Job", ALWAYS),
    ("certificates.k8s.io/v1", "CertificateSigningRequest", ALWAYS),
    ("coordination.k8s.io/v1", "Lease", ALWAYS),
    ("discovery.k8s.io/v1", "EndpointSlice", ALWAYS),
    ("events.k8s.io/v1", "Event", ALWAYS),
    ("flowcontrol.apiserver.k8s.io/v1", "FlowSchema PriorityLevelConfiguration", since(29)),
    ("networking.k8s.io/v1", "Ingress IngressClass NetworkPolicy", ALWAYS),
    ("networking.k8s.io/v1", "IPAddress ServiceCIDR", since(33)),
    ("node.k8s.io/v1", "RuntimeClass", ALWAYS),
    ("policy/v1", "PodDisruptionBudget", ALWAYS),
    ("policy/v1beta1", "PodDisruptionBudget PodSecurityPolicy", 0..=24),
    ("rbac.authorization.k8s.io/v1", "ClusterRole ClusterRoleBinding Role RoleBinding", ALWAYS),
    ("resource.k8s.io/v1", "DeviceClass ResourceClaim ResourceClaimTemplate ResourceSlice", since(34)),
    ("scheduling.k8s.io/v1", "PriorityClass", ALWAYS),
    ("storage.k8s.io/v1", "CSIDriver CSINode CSIStorageCapacity StorageClass VolumeAttachment", ALWAYS),
    ("storage.k8s.io/v1", "VolumeAttributesClass", since(34)),
];

/// Each `GROUP/VERSION` and `GROUP/VERSION/KIND`. Without a `kube_version` they are those of the newest.
pub fn builtin_apis(kube_version: &str) -> impl Iterator<Item = String> + use<> {
    let digits = kube_version.split('.').nth(1).and_then(|rest| rest.split(|c: char| !c.is_ascii_digit()).next());
    let minor = digits.and_then(|digits| digits.parse().ok()).unwrap_or(u32::MAX);
    let served = KINDS.iter().filter(move |(.., minors)| minors.contains(&minor));
    served.flat_map(|(version, kinds, _)| {
        kinds.split(' ').map(move |kind| format!("{version}/{kind}")).chain([(*version).to_owned()])
    })
}
