//! Values that reach the cluster in another form than their author expects.

use base::Fault;
use base::go::decode_base64;
use rustc_hash::FxHashMap;
use yaml::Node;

use super::{changes, for_each_changed, for_each_field, items, pod};
use crate::model::resource::{Resource, StepKind, metadata};

pub fn doubled_suffixes(objects: &[&Resource], warnings: &mut Vec<Fault>) {
    for (rule, before, after) in objects.iter().flat_map(|object| changes(object, StepKind::Images)) {
        for_each_changed(before, after, &mut |old, new| {
            let tag = |image: &Node| image.text().rsplit_once(':').map_or(String::new(), |(_, tag)| tag.to_owned());
            let gained = tag(new)
                .strip_prefix(&tag(old))
                .filter(|_| old.text().contains(':'))
                .map(str::to_owned)
                .unwrap_or_default();
            if gained
                .split_at_checked(gained.len() / 2)
                .is_some_and(|(first, second)| first.len() > 1 && first == second)
            {
                let warning =
                    fault!(at rule, SuspectValue, "`tagSuffix` is added twice, which gives `{}`", new.shown());
                warnings.push(warning.hint("kustomize does so in every container; write the whole tag as `newTag`"));
            }
        });
    }
}

pub fn of_variables(objects: &[&Resource], warnings: &mut Vec<Fault>) {
    let generated = objects.iter().filter(|each| each.id().is_core("Secret") && each.lineage.behavior.is_some());
    let secrets: FxHashMap<_, _> =
        generated.map(|each| ((&*each.id().name, &*each.id().namespace), each.root())).collect();
    for (workload, pod) in objects.iter().filter_map(|each| Some((each, pod(each)?))) {
        for container in ["containers", "initContainers"].iter().flat_map(|list| items(pod, &["spec", list])) {
            let variables = items(container, &["env"]);
            // The first of each name, since the later ones come first in this order.
            let places: FxHashMap<&str, usize> = variables
                .iter()
                .enumerate()
                .rev()
                .map(|(place, variable)| (variable.text_at(&["name"]), place))
                .collect();
            for (place, variable) in variables.iter().enumerate() {
                let found = later_variable(variable, |name| places.get(name).is_some_and(|other| *other > place))
                    .or_else(|| {
                        let source = variable.at(&["valueFrom", "secretKeyRef"])?;
                        let secret = secrets.get(&(source.text_at(&["name"]), &*workload.id().namespace))?;
                        final_line_break(
                            variable,
                            secret.get("data")?.get(source.text_at(&["key"]))?,
                            source.get("key")?,
                        )
                    });
                warnings.extend(found.map(|warning| warning.in_resource(workload.describe())));
            }
        }
    }
}

fn later_variable(variable: &Node, is_later: impl Fn(&str) -> bool) -> Option<Fault> {
    let (own, value) =
        (variable.get("name")?.shown(), variable.get("value").filter(|value| !value.secrecy.is_secret())?);
    let uses = value.text().match_indices("$(").filter(|(at, _)| !value.text()[..*at].ends_with('$'));
    let later =
        uses.filter_map(|(at, _)| Some(value.text()[at + 2..].split_once(')')?.0)).find(|name| is_later(name))?;
    let warning =
        fault!(at value.pos, ChangedOrder, "`{own}` comes before `{later}`, so its `$({later})` is never expanded");
    Some(warning.hint(format!("list `{later}` first; in a patch, whose items come first, its `name` is enough")))
}

fn final_line_break(variable: &Node, value: &Node, key: &Node) -> Option<Fault> {
    let bytes = decode_base64(value.text()).filter(|_| value.secrecy.index().is_none())?;
    bytes.strip_suffix(b"\n").filter(|line| !line.is_empty() && !line.contains(&b'\n'))?;
    let problem =
        format!("`{}` ends in a line break, which becomes part of `{}`", key.shown(), variable.get("name")?.shown());
    let warning = fault!(at value.pos, SuspectValue, "{problem}").note_at(key.pos, "the variable reads it here");
    Some(warning.hint("save the file without it, as `printf` does"))
}

/// A build warns only of `<path:...>`, since `<KEY>` is ordinary text to anyone who resolves no placeholders.
pub fn short_placeholders(objects: &[&Resource], warnings: &mut Vec<Fault>) {
    let is_name =
        |key: &str| !key.is_empty() && key.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte));
    for object in objects {
        let annotation = |name| metadata::annotation(object.root(), name).map_or("", Node::text);
        if annotation("avp.kubernetes.io/path").is_empty() || annotation("avp.kubernetes.io/ignore") == "true" {
            continue;
        }
        for_each_field(object.root(), "", &mut |field| {
            let inside = field.value.text().split_once('<').and_then(|(_, rest)| rest.split_once('>'));
            if inside.is_some_and(|(inside, _)| is_name(inside.split('|').next().unwrap_or_default().trim())) {
                let key = field.map.entry(field.key).map_or("", |entry| entry.key.shown());
                let warning = fault!(at field.value.pos, PlaceholderLeft, "the placeholder in `{key}` is not resolved");
                warnings.push(warning.in_resource(object.describe()).hint("`--placeholders` resolves it"));
            }
        });
    }
}
