//! The kinds that kustomize knows to be outside namespaces. It takes any other for namespaced.

pub fn is_builtin_cluster_scoped(api_version: &str, kind: &str) -> bool {
    const V1: &[&str] = &["v1"];
    const BETA: &[&str] = &["v1beta1"];
    const BOTH: &[&str] = &["v1", "v1beta1"];
    let (group, versions) = match kind {
        "ComponentStatus" | "Namespace" | "Node" | "NodeProxyOptions" | "PersistentVolume" => ("", V1),
        "MutatingWebhookConfiguration" | "ValidatingWebhookConfiguration" => ("admissionregistration.k8s.io", BOTH),
        "CustomResourceDefinition" => ("apiextensions.k8s.io", BOTH),
        "APIService" => ("apiregistration.k8s.io", BOTH),
        "CertificateSigningRequest" => ("certificates.k8s.io", BOTH),
        "FlowSchema" | "PriorityLevelConfiguration" => ("flowcontrol.apiserver.k8s.io", BETA),
        "IngressClass" => ("networking.k8s.io", BOTH),
        "RuntimeClass" => ("node.k8s.io", BOTH),
        "PodSecurityPolicy" => ("policy", BETA),
        "ClusterRole" | "ClusterRoleBinding" => ("rbac.authorization.k8s.io", BOTH),
        "PriorityClass" => ("scheduling.k8s.io", BOTH),
        "CSIDriver" | "CSINode" | "StorageClass" | "VolumeAttachment" => ("storage.k8s.io", BOTH),
        _ => return false,
    };
    let (found_group, version) = api_version.split_once('/').unwrap_or(("", api_version));
    found_group == group && versions.contains(&version)
}
