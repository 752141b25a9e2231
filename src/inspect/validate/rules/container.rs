//! Containers: their ports, variables, probes and security settings.

use super::Rules;
use crate::inspect::validate::field::{Field, separately, unique};
use crate::inspect::validate::forms::Form;
use crate::inspect::validate::quantity::Quantity;

const MAX_ID: i64 = i32::MAX as i64;

/// The fields of its pod that both a variable and a file can hold.
const POD_FIELDS: [&str; 3] = ["metadata.name", "metadata.namespace", "metadata.uid"];
const VARIABLE_FIELDS: [&str; 7] = [
    "spec.nodeName",
    "spec.host",
    "spec.serviceAccountName",
    "status.hostIP",
    "status.hostIPs",
    "status.podIP",
    "status.podIPs",
];

pub const RULES: Rules = &[
    ("Container", container),
    ("ContainerPort", |port| {
        port.get("name").form(Form::PortName);
        port.get("containerPort").required().port();
        port.get("hostPort").port();
    }),
    ("ContainerResizePolicy", |policy| {
        policy.get("resourceName").required().one_of(&["cpu", "memory"]);
        policy.get("restartPolicy").required().one_of(&["NotRequired", "RestartContainer"]);
    }),
    ("EnvVar", variable),
    ("EnvFromSource", |source| {
        source.get("prefix").form(variable_name(source));
        source.exactly_one(&["configMapRef", "secretRef"]);
    }),
    ("ConfigMapEnvSource", |source| _ = source.get("name").required().form(Form::NamePrefix)),
    ("SecretEnvSource", |source| _ = source.get("name").required().form(Form::NamePrefix)),
    ("ConfigMapKeySelector", key_selector),
    ("SecretKeySelector", key_selector),
    ("ResourceFieldSelector", resource_selector),
    ("Probe", |probe| {
        probe.exactly_one(&["exec", "httpGet", "tcpSocket", "grpc"]);
        for name in ["initialDelaySeconds", "timeoutSeconds", "periodSeconds", "successThreshold", "failureThreshold"] {
            probe.get(name).at_least(0);
        }
        probe.get("terminationGracePeriodSeconds").at_least(1);
    }),
    ("LifecycleHandler", |handler| handler.exactly_one(&["exec", "httpGet", "tcpSocket", "sleep"])),
    ("ExecAction", |action| action.require(&["command"])),
    ("HTTPGetAction", |action| _ = action.get("port").required().port_or_name()),
    ("TCPSocketAction", |action| _ = action.get("port").required().port_or_name()),
    ("GRPCAction", |action| _ = action.get("port").required().port()),
    ("HTTPHeader", |header| _ = header.get("name").required().form(Form::HeaderName)),
    ("SecurityContext", security),
    ("PodSecurityContext", |context| {
        let ids = ["runAsUser", "runAsGroup", "fsGroup"].map(|name| context.get(name));
        for id in ids.into_iter().chain(context.get("supplementalGroups").items()) {
            id.within(0, MAX_ID);
        }
        context.get("fsGroupChangePolicy").not_empty();
        context.get("seLinuxChangePolicy").one_of(&["Recursive", "MountOption"]);
        unique(context.get("sysctls").items().map(|sysctl| sysctl.get("name")));
    }),
    ("Sysctl", |sysctl| {
        let is_step = |step: &str| Form::Subdomain.fits(&step.replace('_', "-"));
        let name = sysctl.get("name").required();
        name.refuse_if(name.is_given() && !name.text().split(['.', '/']).all(is_step), "is not the name of a sysctl");
    }),
    ("SeccompProfile", |settings| _ = profile(settings).form(Form::RelativePath)),
    ("AppArmorProfile", |settings| _ = profile(settings).not_empty()),
];

fn container(container: Field) {
    container.get("name").required().form(Form::DnsLabel);
    if container.get("image").node().is_none_or(|image| image.text().is_empty()) {
        let hint = "if a patch was to change a container, check that its `name` is that of the container";
        container.get("image").refuse_with_hint("is required", Some(hint));
    }
    unique(container.get("ports").items().map(|port| port.get("name")));
    unique(container.get("volumeMounts").items().map(|mount| mount.get("mountPath")));
    for key in ["name", "devicePath"] {
        unique(container.get("volumeDevices").items().map(|device| device.get(key)));
    }
    unique(container.get("resizePolicy").items().map(|policy| policy.get("resourceName")));
    container.at("readinessProbe.terminationGracePeriodSeconds").forbid("in a readiness probe");
    for threshold in ["livenessProbe.successThreshold", "startupProbe.successThreshold"] {
        separately(container.at(threshold), |threshold| threshold.refuse_if(threshold.int() > Some(1), "must be 1"));
    }
    for propagation in container.get("volumeMounts").items().map(|mount| mount.get("mountPropagation")) {
        let is_refused = propagation.is("Bidirectional") && !container.at("securityContext.privileged").is_given();
        propagation.refuse_if(is_refused, "can be `Bidirectional` only in a privileged container");
    }
}

fn variable_name(field: Field) -> Form {
    if field.is_since(32) { Form::VariableName } else { Form::StrictVariableName }
}

fn variable(variable: Field) {
    variable.get("name").required().form(variable_name(variable));
    let source = variable.get("valueFrom");
    if !source.is_set() {
        return;
    }
    source.exactly_one(&["fieldRef", "resourceFieldRef", "configMapKeyRef", "secretKeyRef", "fileKeyRef"]);
    pod_field(source.get("fieldRef"), &VARIABLE_FIELDS);
    if variable.get("value").is_given() {
        variable.at_most_one(&["value", "valueFrom"]);
    }
}

/// `others` are the fields that may be named at this place only.
pub fn pod_field(selector: Field, others: &[&str]) {
    if !selector.is_set() {
        return;
    }
    selector.get("apiVersion").one_of(&["v1"]);
    let path = selector.get("fieldPath").required();
    match path.text().strip_suffix("']").and_then(|path| path.split_once("['")) {
        Some(("metadata.labels", key)) if Form::QualifiedName.fits(key) => {}
        Some(("metadata.annotations", key)) if Form::AnnotationKey.fits(key) => {}
        _ => _ = path.one_of(&[&POD_FIELDS, others].concat()),
    }
}

fn key_selector(selector: Field) {
    selector.get("name").required().form(Form::Subdomain);
    selector.get("key").required().form(Form::DataKey);
}

fn resource_selector(selector: Field) {
    let (resource, divisor) = (selector.get("resource").required(), selector.get("divisor"));
    if !["limits.hugepages-", "requests.hugepages-"].iter().any(|start| resource.text().starts_with(start)) {
        let limits = ["limits.cpu", "limits.memory", "limits.ephemeral-storage"];
        resource.one_of(&[limits, ["requests.cpu", "requests.memory", "requests.ephemeral-storage"]].concat());
    }
    let bytes = ["1", "1k", "1M", "1G", "1T", "1P", "1E", "1Ki", "1Mi", "1Gi", "1Ti", "1Pi", "1Ei"];
    let units = if resource.text().ends_with(".cpu") { &["1m", "1"][..] } else { &bytes };
    let is_unit = |amount| amount == Quantity::ZERO || units.iter().any(|unit| Quantity::parse(unit) == Some(amount));
    if !divisor.quantity().is_none_or(is_unit) {
        divisor.one_of(units);
    }
}

fn security(context: Field) {
    context.get("runAsUser").within(0, MAX_ID);
    context.get("runAsGroup").within(0, MAX_ID);
    let escalation = context.get("allowPrivilegeEscalation");
    if escalation.is("false") {
        escalation.refuse_if(context.get("privileged").is_given(), "cannot be false in a privileged container");
        let is_admin = context.at("capabilities.add").items().any(|capability| capability.is("CAP_SYS_ADMIN"));
        escalation.refuse_if(is_admin, "cannot be false in a container that adds `CAP_SYS_ADMIN`");
    }
}

/// Returns the name of the profile on the node.
fn profile(settings: Field) -> Field {
    let local = settings.get("localhostProfile");
    if settings.get("type").required().is("Localhost") {
        local.present();
    } else {
        local.forbid("unless `type` is `Localhost`");
    }
    local
}
