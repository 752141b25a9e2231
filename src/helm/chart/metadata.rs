//! What Chart.yaml says.

use base::{Pos, Result};
use ecow::EcoString;
use rustc_hash::FxHashSet;
use yaml::{Node, Tag};

#[derive(Clone, Default)]
pub struct Metadata {
    pub name: EcoString,
    pub version: EcoString,
    pub app_version: EcoString,
    pub api_version: EcoString,
    pub kube_version: EcoString,
    /// The field `type`.
    pub kind: EcoString,
    pub description: EcoString,
    pub home: EcoString,
    pub icon: EcoString,
    pub condition: EcoString,
    pub tags: EcoString,
    pub is_deprecated: bool,
    pub sources: Vec<EcoString>,
    pub keywords: Vec<EcoString>,
    pub maintainers: Vec<Maintainer>,
    pub annotations: Vec<(EcoString, EcoString)>,
    /// `None` without the field, which helm does not treat as an empty list.
    pub dependencies: Option<Vec<Dependency>>,
    pub pos: Pos,
}

#[derive(Clone)]
pub struct Maintainer {
    pub name: EcoString,
    pub email: EcoString,
    pub url: EcoString,
}

#[derive(Clone)]
pub struct Dependency {
    pub name: EcoString,
    pub alias: EcoString,
    pub version: EcoString,
    pub repository: EcoString,
    pub condition: EcoString,
    pub tags: Vec<EcoString>,
    pub imports: Vec<Import>,
    pub pos: Pos,
}

/// An entry of `import-values`: two dotted paths. The parent's is `.` for the top of its values.
#[derive(Clone)]
pub struct Import {
    pub child: EcoString,
    pub parent: EcoString,
}

impl Metadata {
    /// Both documents are in normal form. `requirements` is the file in which older charts list their dependencies.
    pub(super) fn read(manifest: &Node, requirements: Option<&Node>) -> Result<Metadata> {
        let fields = Fields::of(manifest)?;
        let listed = requirements.map(Fields::of).transpose()?.and_then(|fields| fields.get("dependencies"));
        let annotations = fields.get("annotations").map(Fields::of).transpose()?.map_or(&[][..], |it| it.0.entries());
        let metadata = Metadata {
            name: fields.text("name")?,
            version: fields.text("version")?,
            app_version: fields.text("appVersion")?,
            api_version: Some(fields.text("apiVersion")?).filter(|it| !it.is_empty()).unwrap_or("v1".into()),
            kube_version: fields.text("kubeVersion")?,
            kind: fields.text("type")?,
            description: fields.text("description")?,
            home: fields.text("home")?,
            icon: fields.text("icon")?,
            condition: fields.text("condition")?,
            tags: fields.text("tags")?,
            is_deprecated: fields.get("deprecated").is_some_and(|node| node.text() == "true"),
            sources: each(fields.get("sources"), one_line)?,
            keywords: each(fields.get("keywords"), one_line)?,
            maintainers: each(fields.get("maintainers"), Maintainer::read)?,
            annotations: (annotations.iter().map(|entry| Ok((entry.key.shared_text(), text(&entry.value)?))))
                .collect::<Result<_>>()?,
            dependencies: (listed.or(fields.get("dependencies")).map(|list| each(Some(list), Dependency::read)))
                .transpose()?,
            pos: manifest.pos,
        };
        metadata.check(fields).map(|()| metadata)
    }

    fn check(&self, fields: Fields) -> Result<()> {
        let pos = |name| fields.get(name).map_or(self.pos, |node| node.pos);
        let (name, version) = (&self.name, &self.version);
        if name.is_empty() || version.is_empty() {
            bail!(at self.pos, HelmFailed, "a chart needs a `name` and a `version`");
        } else if name.contains('/') || matches!(name.as_str(), "." | "..") {
            bail!(at pos("name"), HelmFailed, "`{name}` cannot be the name of a chart");
        } else if !crate::remote::version::is_version(version) {
            let fault = fault!(at pos("version"), HelmFailed, "`{version}` cannot be the version of a chart");
            return Err(fault.hint("write a semantic version, such as `1.2.0`"));
        } else if !matches!(self.kind.as_str(), "" | "application" | "library") {
            bail!(at pos("type"), HelmFailed, "a chart's `type` must be `application` or `library`");
        }
        let mut seen = FxHashSet::default();
        for dependency in self.dependencies.iter().flatten() {
            let (alias, name) = (&dependency.alias, dependency.name_in_parent());
            if !alias.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_')) {
                bail!(at dependency.pos, HelmFailed, "the alias `{alias}` may hold only letters, digits, `-` and `_`");
            } else if !seen.insert(name) {
                let fault = fault!(at dependency.pos, HelmFailed, "two dependencies are called `{name}`");
                return Err(fault.hint("give one an `alias`"));
            }
        }
        Ok(())
    }

    pub fn is_library(&self) -> bool {
        self.kind == "library"
    }
}

impl Maintainer {
    fn read(node: &Node) -> Result<Maintainer> {
        let fields = Fields::of(node)?;
        Ok(Maintainer { name: fields.text("name")?, email: fields.text("email")?, url: fields.text("url")? })
    }
}

impl Dependency {
    fn read(node: &Node) -> Result<Dependency> {
        let fields = Fields::of(node)?;
        Ok(Dependency {
            name: fields.text("name")?,
            alias: fields.text("alias")?,
            version: fields.text("version")?,
            repository: fields.text("repository")?,
            condition: fields.text("condition")?,
            tags: each(fields.get("tags"), one_line)?,
            imports: each(fields.get("import-values"), |node| Ok(Import::read(node)))?,
            pos: node.pos,
        })
    }

    /// The key of its values, and its folder in the names of templates.
    pub fn name_in_parent(&self) -> &EcoString {
        if self.alias.is_empty() { &self.name } else { &self.alias }
    }
}

impl Import {
    fn read(node: &Node) -> Import {
        let path = |key| node.get(key).map_or("<nil>".into(), Node::shared_text);
        match node.is_map() {
            true => Import { child: path("child"), parent: path("parent") },
            false => Import { child: ecow::eco_format!("exports.{}", node.text()), parent: ".".into() },
        }
    }
}

/// A map that is read as Go reads JSON into a struct: the case of a key does not matter, and null is not a value.
#[derive(Clone, Copy)]
struct Fields<'a>(&'a Node);

impl<'a> Fields<'a> {
    fn of(node: &'a Node) -> Result<Fields<'a>> {
        match node.is_map() {
            true => Ok(Fields(node)),
            false => bail!(at node.pos, WrongType, "expected a map, but found {}", node.shape()),
        }
    }

    fn get(self, name: &str) -> Option<&'a Node> {
        let found = self.0.entries().iter().rfind(|entry| entry.key.text().eq_ignore_ascii_case(name));
        found.map(|entry| &entry.value).filter(|value| !value.is_null())
    }

    fn text(self, name: &str) -> Result<EcoString> {
        self.get(name).map_or(Ok(EcoString::new()), one_line)
    }
}

fn each<T>(list: Option<&Node>, read: impl Fn(&Node) -> Result<T>) -> Result<Vec<T>> {
    match list {
        Some(list) if !list.is_seq() => bail!(at list.pos, WrongType, "expected a list, but found {}", list.shape()),
        _ => list.map_or(&[][..], Node::items).iter().map(read).collect(),
    }
}

/// A number is taken for text, with the digits of single precision: `1.10` is `1.1`.
fn text(node: &Node) -> Result<EcoString> {
    match node.resolved_tag() {
        Tag::Implicit => bail!(at node.pos, WrongType, "expected text, but found {}", node.shape()),
        Tag::Null => Ok(EcoString::new()),
        Tag::Float => {
            let shortened = node.text().parse::<f32>().ok().and_then(|single| single.to_string().parse().ok());
            Ok(shortened.map_or(node.shared_text(), |value| yaml::format_float(value).into()))
        }
        _ => Ok(node.shared_text()),
    }
}

fn one_line(node: &Node) -> Result<EcoString> {
    let text = text(node)?;
    let spaced = text.chars().map(|character| if character.is_whitespace() { ' ' } else { character });
    Ok(spaced.filter(|character| !character.is_control()).collect())
}
