//! Persistent volumes, their claims and their classes.

use super::{Rules, volume};
use crate::inspect::validate::field::{Field, unique};
use crate::inspect::validate::forms::Form;
use crate::inspect::validate::quantity::Quantity;

pub const RULES: Rules = &[
    ("PersistentVolumeClaim", |claim| _ = claim.get("spec").present()),
    ("PersistentVolumeClaimSpec", claim),
    ("PersistentVolume", |volume| persistent_volume(volume.get("spec"))),
    ("VolumeNodeAffinity", |affinity| _ = affinity.get("required").present()),
    ("storage.v1.StorageClass", |class| {
        // The name of a provisioner may have capitals anywhere, as an annotation's key may.
        class.get("provisioner").required().form(Form::AnnotationKey);
        class.get("volumeBindingMode").not_empty();
        for (key, _) in class.get("parameters").entries() {
            key.required();
        }
    }),
    ("TopologySelectorTerm", |term| {
        let expressions = term.get("matchLabelExpressions").required().items();
        unique(expressions.clone().map(|expression| expression.get("key")));
        for expression in expressions {
            expression.get("key").required().form(Form::QualifiedName);
            unique(expression.get("values").required().items());
        }
    }),
    ("storage.v1.VolumeAttributesClass", |class| {
        class.get("driverName").required().form(Form::DriverName);
        class.get("parameters").required();
    }),
    ("storage.v1.CSIDriverSpec", |spec| {
        spec.get("fsGroupPolicy").not_empty().one_of(&["ReadWriteOnceWithFSType", "File", "None"]);
        for mode in spec.get("volumeLifecycleModes").items() {
            mode.required().one_of(&["Persistent", "Ephemeral"]);
        }
        unique(spec.get("tokenRequests").items().map(|request| request.get("audience")));
    }),
    ("storage.v1.TokenRequest", |request| _ = request.get("expirationSeconds").within(600, 1 << 32)),
];

fn common(spec: Field, size: Field) {
    let modes = spec.get("accessModes").required();
    for mode in modes.items() {
        mode.required();
    }
    spec.get("storageClassName").form(Form::Subdomain);
    spec.get("volumeAttributesClassName").form(Form::Subdomain);
    spec.get("volumeMode").not_empty();
    size.present().refuse_if(size.quantity().is_some_and(|size| size <= Quantity::ZERO), "must be more than zero");
    let is_exclusive = |mode: Field| mode.is("ReadWriteOncePod");
    let is_mixed = modes.items().any(is_exclusive) && !modes.items().all(is_exclusive);
    modes.refuse_if(is_mixed, "must not have another mode besides `ReadWriteOncePod`");
}

fn claim(spec: Field) {
    common(spec, spec.at("resources.requests.storage"));
    let (source, reference) = (spec.get("dataSource"), spec.get("dataSourceRef"));
    if !reference.is_set() {
        // Alone, a `dataSource` of an unknown kind is dropped.
        if source.get("kind").is("PersistentVolumeClaim") && !source.get("apiGroup").is_given() {
            source.require(&["name"]);
        }
        return;
    }
    reference.require(&["name", "kind"]);
    if !reference.get("apiGroup").form(Form::Subdomain).is_given() {
        reference.get("kind").one_of(&["PersistentVolumeClaim"]);
    }
    let differs = ["apiGroup", "kind", "name"].iter().any(|name| source.get(name).text() != reference.get(name).text());
    source.refuse_if(source.is_set() && differs, "must be the same as `dataSourceRef`");
}

fn persistent_volume(spec: Field) {
    common(spec, spec.at("capacity.storage"));
    spec.get("capacity").at_most_items(1);
    let sources = volume::sources(spec, &["capacity", "claimRef", "nodeAffinity"]);
    spec.refuse_if(sources.is_empty(), "needs a source, such as `csi` or `nfs`");
    spec.at_most_one(&sources);
    if spec.get("local").is_set() {
        spec.get("nodeAffinity").present();
    }
}
