//! The `.` that each chart's templates start with.

use base::Result;
use ecow::EcoString;
use gotemplate::{Data, Function, List, Map, MapType, Param, Value, failure};

use super::capabilities::{self, KubeVersion};
use super::subcharts::Instance;
use super::{files, functions};
use crate::helm::Release;
use crate::helm::chart::Dependency;
use crate::host::Run;

pub static VALUES: &MapType = &MapType {
    name: "common.Values",
    zero: || Data::Nil,
    methods: &[
        Function::new("AsMap", &[], |_, args| Ok(args[0].map().with_type(MapType::ANY).into())),
        Function::new("YAML", &[], |evaluator, args| {
            let (printed, mut text) = (functions::to_yaml(evaluator, &args[0], false)?, evaluator.text(0));
            text.push_slice(&printed, 0..printed.bytes().len());
            text.push(b"\n");
            Ok(evaluator.finish(text))
        }),
        Function::new("Table", &[Param::STRING], |evaluator, args| match at(evaluator, args) {
            Some(Value { data: Data::Map(map), pos, secrecy }) => {
                Ok(Value::from(map.with_type(VALUES)).with_origin(pos, secrecy))
            }
            _ => Err(failure(format!("\"{}\" is not a table", args[1].text()))),
        }),
        Function::new("PathValue", &[Param::STRING], |evaluator, args| {
            let found = at(evaluator, args).filter(|value| value.as_map().is_none());
            found.ok_or_else(|| failure(format!("\"{}\" is not a value", args[1].text())))
        }),
    ],
};

/// The value at a dotted path.
fn at(evaluator: &gotemplate::Evaluator, args: &[Value]) -> Option<Value> {
    args[1].bytes().split(|&byte| byte == b'.').try_fold(args[0].clone(), |holder, key| {
        let mut item = holder.as_map()?.get(key)?;
        evaluator.inherit(&mut item, &holder);
        Some(item)
    })
}

/// One map for each chart, in the order of [`Instance::flatten`]. A subchart's values are a part of its parent's.
pub fn roots(run: &Run, top: &Instance, release: &Release, version: &KubeVersion, values: Map) -> Result<Vec<Map>> {
    let namespace = if release.namespace.is_empty() { "default" } else { &release.namespace };
    let about_release = [
        ("Name", Value::from(release.name.as_str())),
        ("Namespace", namespace.into()),
        ("IsInstall", true.into()),
        ("IsUpgrade", false.into()),
        ("Revision", Value::int(1)),
        ("Service", "Helm".into()),
    ];
    let (release, capabilities) = (Map::from_iter(about_release), capabilities::object(version, &release.api_versions));
    let (mut roots, mut pending) = (Vec::new(), vec![(top, values, None::<Map>)]);
    while let Some((chart, values, siblings)) = pending.pop() {
        let subcharts = Map::new();
        for child in chart.children.iter().rev() {
            let own = values.get(child.name.as_bytes()).map(|own| own.map()).unwrap_or_default();
            pending.push((child, own, Some(subcharts.clone())));
        }
        let root = Map::from_iter([
            ("Chart", metadata(chart, siblings.is_none())),
            ("Files", files::object(run, chart.chart)?),
            ("Release", release.clone().into()),
            ("Capabilities", capabilities.clone()),
            ("Values", values.with_type(VALUES).into()),
            ("Subcharts", subcharts.into()),
        ]);
        if let Some(siblings) = siblings {
            siblings.insert(chart.name.as_bytes(), root.clone().into());
        }
        roots.push(root.with_type(VALUES));
    }
    Ok(roots)
}

fn text(text: &EcoString) -> Value {
    text.as_str().into()
}

fn texts(items: &[EcoString]) -> Value {
    items.iter().map(text).collect::<List>().into()
}

fn metadata(instance: &Instance, is_root: bool) -> Value {
    let about = &instance.chart.metadata;
    let maintainers = about.maintainers.iter().map(|it| {
        Value::from(Map::from_iter([("Name", text(&it.name)), ("Email", text(&it.email)), ("URL", text(&it.url))]))
    });
    let annotations = match about.annotations.is_empty() {
        true => Map::nil(),
        false => about.annotations.iter().map(|(key, value)| (key.as_bytes(), text(value))).collect(),
    };
    let dependencies = instance.dependencies.iter().map(|it| dependency(it, instance.is_resolved));
    Value::from(Map::from_iter([
        ("Name", text(&instance.name)),
        ("Version", text(&about.version)),
        ("AppVersion", text(&about.app_version)),
        ("APIVersion", text(&about.api_version)),
        ("KubeVersion", text(&about.kube_version)),
        ("Type", text(&about.kind)),
        ("Description", text(&about.description)),
        ("Home", text(&about.home)),
        ("Icon", text(&about.icon)),
        ("Condition", text(&about.condition)),
        ("Tags", text(&about.tags)),
        ("Deprecated", about.is_deprecated.into()),
        ("Sources", texts(&about.sources)),
        ("Keywords", texts(&about.keywords)),
        ("Maintainers", maintainers.collect::<List>().into()),
        ("Annotations", annotations.with_type(MapType::STRINGS).into()),
        ("Dependencies", dependencies.collect::<List>().into()),
        ("IsRoot", is_root.into()),
    ]))
}

fn dependency(about: &Dependency, is_resolved: bool) -> Value {
    let imports = about.imports.iter().map(|import| {
        let paths = [("child", text(&import.child)), ("parent", text(&import.parent))];
        Value::from(Map::from_iter(paths).with_type(MapType::STRINGS))
    });
    Value::from(Map::from_iter([
        ("Name", text(if is_resolved { about.name_in_parent() } else { &about.name })),
        ("Version", text(&about.version)),
        ("Repository", text(&about.repository)),
        ("Condition", text(&about.condition)),
        ("Tags", texts(&about.tags)),
        ("Enabled", is_resolved.into()),
        ("ImportValues", imports.collect::<List>().into()),
        ("Alias", text(&about.alias)),
    ]))
}
