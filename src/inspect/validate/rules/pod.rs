//! What holds across the containers and volumes of a pod.

use base::nearest;
use rustc_hash::FxHashSet;

use super::{Rules, metadata, resources, scheduling};
use crate::inspect::validate::field::{Field, separately, unique};
use crate::inspect::validate::forms::Form;

pub const RULES: Rules = &[
    ("Pod", |pod| {
        let spec = pod.get("spec").present();
        spec.get("ephemeralContainers").forbid_given("in a new pod");
        for image in containers(spec).map(|container| container.get("image")) {
            separately(image, |image| {
                image.refuse_if(image.text().trim() != image.text(), "must not start or end with a space")
            });
        }
    }),
    ("PodTemplate", |template| _ = template.get("template").present()),
    ("PodTemplateSpec", |template| {
        metadata::labels_and_annotations(template.get("metadata"));
        template.get("spec").present().get("ephemeralContainers").forbid_given("in a template");
    }),
    ("PodSpec", |spec| {
        for rule in
            [names, mounts, host_ports, init_containers, dns, namespaces, claims, scheduling::spread_constraints]
        {
            separately(spec, rule);
        }
    }),
    ("HostAlias", |alias| {
        alias.get("ip").required().form(Form::Ip);
        alias.get("hostnames").each_form(Form::Subdomain);
    }),
    ("PodDNSConfig", |config| {
        config.get("nameservers").at_most_items(3).each_form(Form::Ip);
        for domain in config.get("searches").at_most_items(32).items().filter(|domain| !domain.is(".")) {
            let name = domain.text().strip_suffix('.').unwrap_or(domain.text()).replace('_', "a");
            domain.refuse_if(!Form::Subdomain.fits(&name), "must be a DNS subdomain");
        }
    }),
    ("PodDNSConfigOption", |option| option.require(&["name"])),
    ("PodOS", |os| _ = os.get("name").required().one_of(&["linux", "windows"])),
    ("PodReadinessGate", |gate| _ = gate.get("conditionType").required().form(Form::QualifiedName)),
    ("PodSchedulingGate", |gate| _ = gate.get("name").required().form(Form::QualifiedName)),
];

fn containers(spec: Field) -> impl Iterator<Item = Field> {
    spec.get("containers").items().chain(spec.get("initContainers").items())
}

fn names(spec: Field) {
    spec.get("containers").required();
    unique(containers(spec).map(|container| container.get("name")));
    unique(spec.get("volumes").items().map(|volume| volume.get("name")));
    unique(spec.get("schedulingGates").items().map(|gate| gate.get("name")));
    for name in ["serviceAccountName", "nodeName", "priorityClassName", "runtimeClassName"] {
        spec.get(name).form(Form::Subdomain);
    }
    spec.get("runtimeClassName").not_empty();
    spec.get("preemptionPolicy").not_empty();
    spec.get("hostname").form(Form::DnsLabel);
    spec.get("subdomain").form(Form::DnsLabel);
    spec.get("activeDeadlineSeconds").within(1, i32::MAX.into());
    metadata::labels(spec.get("nodeSelector"));
    resources::of_container(spec.get("overhead"));
    if !spec.get("serviceAccountName").is_given() {
        spec.get("serviceAccount").form(Form::Subdomain);
    }
}

fn mounts(spec: Field) {
    let root = spec.object.root();
    let claims = root.at("spec.volumeClaimTemplates").items().map(|claim| claim.at("metadata.name"));
    let volumes: Vec<Field> = spec.get("volumes").items().map(|volume| volume.get("name")).chain(claims).collect();
    let names: FxHashSet<&str> = volumes.iter().map(|name| name.text()).collect();
    let uses = containers(spec).flat_map(|it| it.get("volumeMounts").items().chain(it.get("volumeDevices").items()));
    for name in uses.map(|used| used.get("name")) {
        separately(name, |name| {
            if let Some(node) = name.node().filter(|_| name.is_given() && !names.contains(name.text())) {
                let shown = volumes.iter().filter_map(|volume| Some(volume.node()?.shown()));
                let hint = nearest(node.shown(), shown).map(|near| format!("did you mean `{near}`?"));
                name.refuse_with_hint(&format!("is {}, but the pod has no such volume", name.shown()), hint.as_deref());
            }
        });
    }
}

fn host_ports(spec: Field) {
    let (mut taken, is_on_host) = (FxHashSet::default(), spec.get("hostNetwork").is_given());
    let is_pod = spec.object.resource.id().kind == "Pod";
    for port in spec.get("containers").items().flat_map(|container| container.get("ports").items()) {
        let (host, inner) = (port.get("hostPort"), port.get("containerPort"));
        host.refuse_if(
            is_on_host && host.is_given() && host.int() != inner.int(),
            "must equal `containerPort` with `hostNetwork`",
        );
        // Only in a pod itself does `hostNetwork` fill in the host's port.
        let number = if is_on_host && is_pod && !host.is_given() { inner } else { host };
        if number.is_given() {
            let protocol = Some(port.get("protocol").text()).filter(|it| !it.is_empty()).unwrap_or("TCP");
            let is_free = taken.insert((number.int(), protocol, port.get("hostIP").text()));
            number.refuse_if(!is_free, "is a port of the host that the pod uses twice");
        }
    }
}

fn init_containers(spec: Field) {
    for container in spec.get("initContainers").items().filter(|it| !it.get("restartPolicy").is("Always")) {
        for name in ["lifecycle", "livenessProbe", "readinessProbe", "startupProbe"] {
            container.get(name).forbid("in an init container without `restartPolicy: Always`");
        }
    }
    // From 1.34 on, a feature gate lets any container have any policy.
    let policies = if spec.is_since(34) { &["Always", "OnFailure", "Never"][..] } else { &["Always"] };
    for container in containers(spec) {
        container.get("restartPolicy").not_empty().one_of(policies);
    }
    for container in spec.get("containers").items().filter(|_| !spec.is_since(34)) {
        container.get("restartPolicy").forbid("outside an init container");
    }
    let grace = spec.get("terminationGracePeriodSeconds").int().unwrap_or(30);
    for container in containers(spec) {
        for hook in ["lifecycle.postStart.sleep.seconds", "lifecycle.preStop.sleep.seconds"] {
            container.at(hook).within(0, grace.max(1));
        }
    }
}

fn dns(spec: Field) {
    if spec.get("dnsPolicy").is("None") {
        spec.at("dnsConfig.nameservers").required();
    }
}

fn namespaces(spec: Field) {
    let shared = spec.get("shareProcessNamespace");
    shared.refuse_if(shared.is_given() && spec.get("hostPID").is_given(), "cannot be true together with `hostPID`");
    if spec.get("hostUsers").is("false") && spec.is_since(33) {
        for name in ["hostNetwork", "hostPID", "hostIPC"] {
            spec.get(name).forbid_given("beside `hostUsers: false`");
        }
    }
    let contexts = || containers(spec).chain([spec]).map(|holder| holder.get("securityContext"));
    let linux_only = [
        "appArmorProfile",
        "seLinuxOptions",
        "seccompProfile",
        "capabilities",
        "readOnlyRootFilesystem",
        "privileged",
        "allowPrivilegeEscalation",
        "runAsUser",
        "runAsGroup",
        "fsGroup",
        "fsGroupChangePolicy",
    ];
    let forbidden = match spec.at("os.name").text() {
        "linux" => &["windowsOptions"][..],
        "windows" => &linux_only,
        _ => &[],
    };
    for name in forbidden {
        for context in contexts() {
            context.get(name).forbid("for this `os`");
        }
    }
}

fn claims(spec: Field) {
    let declared = spec.get("resourceClaims").items().map(|claim| claim.get("name"));
    unique(declared.clone());
    let names: FxHashSet<&str> = declared.map(|name| name.required().form(Form::DnsLabel).text()).collect();
    for claim in spec.get("resourceClaims").items().filter(|_| spec.is_since(31)) {
        claim.exactly_one(&["resourceClaimName", "resourceClaimTemplateName"]);
        claim.get("resourceClaimName").not_empty().form(Form::Subdomain);
        claim.get("resourceClaimTemplateName").not_empty().form(Form::Subdomain);
    }
    for name in containers(spec).flat_map(|it| it.at("resources.claims").items()).map(|claim| claim.get("name")) {
        name.refuse_if(!names.contains(name.text()), "must be one of the pod's `resourceClaims`");
    }
}
