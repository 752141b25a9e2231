//! Chooses the subcharts that take part in a release, and imports their values.

use base::{Pos, Result};
use ecow::EcoString;
use yaml::{Node, Tag};

use super::defaults::{Nulls, coalesce};
use crate::helm::chart::{Chart, Dependency, is_in_range};
use crate::helm::values::tree;

/// How much a release may still grow before it exceeds the limits. Aliases of aliases multiply, and each subchart gets
/// a copy of the globals.
pub struct Budget {
    charts: usize,
    values: usize,
}

impl Default for Budget {
    fn default() -> Budget {
        Budget { charts: 2000, values: 2_000_000 }
    }
}

impl Budget {
    fn take_chart(&mut self, chart: &Chart) -> Result<()> {
        let too_many =
            || fault!(at chart.metadata.pos, Limit, "the release has more than the limit of 2,000 subcharts");
        self.charts = self.charts.checked_sub(1).ok_or_else(too_many)?;
        self.take_values(&chart.defaults)
    }

    pub fn take_values(&mut self, values: &Node) -> Result<()> {
        let too_many = || fault!(at values.pos, Limit, "the release has more than the limit of 2 million values");
        self.values = self.values.checked_sub(values.items().len() + values.entries().len()).ok_or_else(too_many)?;
        let members = values.items().iter().chain(values.entries().iter().map(|entry| &entry.value));
        members.filter(|member| !member.is_scalar()).try_for_each(|member| self.take_values(member))
    }
}

/// A chart as one release uses it. One chart can have several, each under an alias.
pub struct Instance<'a> {
    pub chart: &'a Chart,
    pub name: EcoString,
    pub defaults: Node,
    /// The dependencies that are on.
    pub dependencies: Vec<&'a Dependency>,
    /// helm has looked at their tags and conditions, which it does not below a chart that lists no dependencies.
    pub is_resolved: bool,
    pub children: Vec<Instance<'a>>,
}

pub fn select<'a>(chart: &'a Chart, given: &Node) -> Result<Instance<'a>> {
    for dependency in chart.metadata.dependencies.iter().flatten() {
        let name = &dependency.name;
        if !chart.subcharts.iter().any(|subchart| subchart.metadata.name == *name) {
            let fault = fault!(at dependency.pos, HelmFailed, "the dependency `{name}` is not in the `charts` folder");
            return Err(fault.hint("put it there, or give it a `repository`"));
        }
    }
    let mut budget = Budget::default();
    let mut top = Instance::new(chart, &mut budget)?;
    top.resolve(given, "", &mut budget)?;
    top.import_values()?;
    Ok(top)
}

impl<'a> Instance<'a> {
    /// With every subchart, each under its own name.
    fn new(chart: &'a Chart, budget: &mut Budget) -> Result<Instance<'a>> {
        budget.take_chart(chart)?;
        Ok(Instance {
            chart,
            name: chart.metadata.name.clone(),
            defaults: chart.defaults.clone(),
            dependencies: chart.metadata.dependencies.iter().flatten().collect(),
            is_resolved: false,
            children: chart.subcharts.iter().map(|subchart| Instance::new(subchart, budget)).collect::<Result<_>>()?,
        })
    }

    /// This chart and all below it, parents first. Each has its folder in the names of templates, such as `a/charts/b`.
    pub fn flatten(&self) -> Vec<(String, &Instance<'a>)> {
        let (mut all, mut pending) = (Vec::new(), vec![(self.name.to_string(), self)]);
        while let Some((folder, chart)) = pending.pop() {
            pending.extend(chart.children.iter().rev().map(|child| (format!("{folder}/charts/{}", child.name), child)));
            all.push((folder, chart));
        }
        all
    }

    /// `given` is the values of the whole release, and `prefix` the path of this chart's in them.
    fn resolve(&mut self, given: &Node, prefix: &str, budget: &mut Budget) -> Result<()> {
        if self.chart.metadata.dependencies.is_none() {
            return Ok(());
        }
        let fits = |dependency: &Dependency, chart: &Chart| {
            chart.metadata.name == dependency.name && is_in_range(&chart.metadata.version, &dependency.version)
        };
        let before = self.children.len();
        self.children.retain(|child| !self.dependencies.iter().any(|dependency| fits(dependency, child.chart)));
        budget.charts += before - self.children.len();
        for dependency in &self.dependencies {
            if let Some(chart) = self.chart.subcharts.iter().find(|chart| fits(dependency, chart)) {
                self.children
                    .push(Instance { name: dependency.name_in_parent().clone(), ..Instance::new(chart, budget)? });
            }
        }
        let values = coalesce(self, given, Nulls::Remove)?;
        let (on, off): (Vec<_>, Vec<_>) = self.dependencies.iter().partition(|it| is_on(it, &values, prefix));
        self.children.retain(|child| !off.iter().any(|it: &&Dependency| *it.name_in_parent() == child.name));
        (self.dependencies, self.is_resolved) = (on, true);
        self.children
            .iter_mut()
            .try_for_each(|child| child.resolve(&values, &format!("{prefix}{}.", child.name), budget))
    }

    /// Only defaults are imported, and the parent's own win.
    fn import_values(&mut self) -> Result<()> {
        self.children.iter_mut().try_for_each(Instance::import_values)?;
        if self.dependencies.is_empty() {
            return Ok(());
        }
        let defaults = coalesce(self, &Node::empty_map(Pos::NONE), Nulls::Keep)?;
        let mut imported = Node::empty_map(Pos::NONE);
        for dependency in &self.dependencies {
            let name = if self.is_resolved { dependency.name_in_parent() } else { &dependency.name };
            for import in &dependency.imports {
                let found = tree::get(&defaults, name).and_then(|own| tree::at(own, &import.child));
                if let Some(found) = found.filter(|found| found.is_map()) {
                    let keys = import.parent.rsplit('.').filter(|_| import.parent != ".");
                    let placed = keys.fold(found.clone(), |inner, key| Node::map([(key, inner)], found.pos));
                    imported = tree::overlay(&placed, &imported);
                }
            }
        }
        self.defaults = tree::overlay(&imported, &defaults);
        Ok(())
    }
}

/// The first condition that holds a boolean decides. Without one, a dependency is off if a tag is false and none true.
fn is_on(dependency: &Dependency, values: &Node, prefix: &str) -> bool {
    let switch = |node: &Node| (node.resolved_tag() == Tag::Bool).then(|| node.text() == "true");
    let conditions = dependency.condition.trim().split(',').filter(|path| !path.is_empty());
    let by_condition = conditions.filter_map(|path| tree::at(values, &[prefix, path].concat())).find_map(switch);
    let tags = dependency.tags.iter().filter_map(|tag| switch(tree::get(tree::get(values, "tags")?, tag)?));
    by_condition.or(tags.max()).unwrap_or(true)
}
