//! A seeded generator of overlay trees. Names come from small pools, so that references and clashes happen.

mod edits;
mod manifests;

use std::collections::BTreeMap;

pub use crate::support::dice::Dice;

use manifests::{KINDS, Object};

pub struct Generated {
    pub files: BTreeMap<String, String>,
    /// The folder to build.
    pub top: String,
}

pub fn overlay_tree(seed: u64) -> Generated {
    let mut maker = Maker { dice: Dice::new(seed), files: BTreeMap::new(), folders: 0, uses_vars: false };
    maker.uses_vars = maker.dice.chance(15);
    let depth = maker.dice.below(4);
    let (top, _) = maker.kustomization(depth, true);
    Generated { files: maker.files, top }
}

impl Dice {
    /// Fills a template: `«a|b»` picks one choice, which may be empty, and `«NAME»` draws from the pool of that name.
    pub fn fill(&mut self, template: &str) -> String {
        let mut text = template.to_owned();
        while let Some(start) = text.rfind('«') {
            let end = start + text[start..].find('»').unwrap();
            let inside = &text[start + '«'.len_utf8()..end];
            let choices: Vec<&str> = manifests::pool(inside).unwrap_or(inside).split('|').collect();
            let choice = self.pick(&choices).to_owned();
            text.replace_range(start..end + '»'.len_utf8(), &choice);
        }
        text
    }
}

struct Maker {
    dice: Dice,
    files: BTreeMap<String, String>,
    folders: usize,
    uses_vars: bool,
}

impl Maker {
    fn new_folder(&mut self) -> String {
        self.folders += 1;
        format!("k{}", self.folders)
    }

    fn write(&mut self, folder: &str, stem: &str, text: String) -> String {
        let name = format!("{stem}{}.yaml", self.files.len());
        self.files.insert(format!("{folder}/{name}"), text);
        name
    }

    /// Returns the folder, and the objects that an overlay can address by their first names.
    fn kustomization(&mut self, depth: usize, is_top: bool) -> (String, Vec<Object>) {
        let folder = self.new_folder();
        let (mut entries, mut objects) = (Vec::new(), Vec::new());
        if depth > 0 {
            let (base, inherited) = self.kustomization(depth - 1, false);
            if self.dice.chance(25) {
                entries.extend(["l", "r"].map(|side| format!("../{}", self.variant(&base, side))));
                objects.extend(inherited.into_iter().map(|object| Object { is_unique: false, ..object }));
            } else {
                entries.push(format!("../{base}"));
                objects = inherited;
            }
        }
        entries.extend(self.own_resources(&folder, if depth == 0 { 3 } else { 0 }, &mut objects));
        let mut text = format!("resources: {entries:?}\n") + &self.generators(&folder, &mut objects);
        if self.dice.chance(25) {
            text += &format!("components: [../{}]\n", self.component(&mut objects));
        }
        text += &self.edits(&folder, &mut objects);
        if is_top {
            text += &self.dice.fill(
                "«||||||sortOptions: {order: fifo}\n»«||||||||||buildMetadata: [«originAnnotations|transformerAnnotations|managedByLabel»]\n»",
            );
        }
        self.files.insert(format!("{folder}/kustomization.yaml"), text);
        (folder, objects)
    }

    /// One of two overlays that take the same base side by side.
    fn variant(&mut self, base: &str, side: &str) -> String {
        let folder = self.new_folder();
        let apart = self.dice.fill(&format!("«namePrefix: {side}-|nameSuffix: -{side}»\n«|namespace: {side}\n»"));
        self.files.insert(format!("{folder}/kustomization.yaml"), format!("resources: [../{base}]\n{apart}"));
        folder
    }

    fn component(&mut self, objects: &mut Vec<Object>) -> String {
        let folder = self.new_folder();
        let entries = self.own_resources(&folder, 0, objects);
        let text = format!("kind: Component\nresources: {entries:?}\n")
            + &self.generators(&folder, objects)
            + &self.edits(&folder, objects);
        self.files.insert(format!("{folder}/kustomization.yaml"), text);
        folder
    }

    fn fresh(&mut self, kind: &'static str, objects: &[Object]) -> Option<Object> {
        let name = self.dice.fill("«NAME»");
        let is_taken = objects.iter().any(|known| known.kind == kind && known.name == name);
        let namespace = self.dice.pick(&["", "", "", "", "", "", "default", "one"]);
        (!is_taken || self.dice.chance(3)).then_some(Object { kind, name, namespace, is_unique: true })
    }

    fn own_resources(&mut self, folder: &str, least: usize, objects: &mut Vec<Object>) -> Vec<String> {
        let mut files = Vec::new();
        for _ in 0..least + self.dice.below(3) {
            let mut documents = Vec::new();
            for _ in 0..=self.dice.below(2) {
                let kind = self.dice.pick(KINDS);
                if let Some(object) = self.fresh(kind, objects) {
                    documents.push(self.dice.fill(&object.manifest()));
                    objects.push(object);
                }
            }
            files.push(self.write(folder, "r", documents.join("---\n")));
        }
        files
    }

    fn generators(&mut self, folder: &str, objects: &mut Vec<Object>) -> String {
        let mut text = self
            .dice
            .fill("«|||||||generatorOptions: {«disableNameSuffixHash: true|labels: {made: 'yes'}|immutable: true»}\n»");
        for (field, kind) in [("configMapGenerator", "ConfigMap"), ("secretGenerator", "Secret")] {
            let existing = objects.iter().find(|known| known.kind == kind && known.is_unique).cloned();
            let (object, behavior) = match existing.filter(|_| self.dice.chance(40)) {
                Some(existing) => (existing, "«merge|merge|replace»"),
                None => match self.fresh(kind, objects).filter(|_| self.dice.chance(45)) {
                    Some(object) => (object, "«create|''»"),
                    None => continue,
                },
            };
            let env = self.dice.fill("# note\nFROM_ENV=«SCALAR»\n«|  OTHER= x \n|BARE\n»");
            let env = self.write(folder, "env", env);
            text += &self.dice.fill(&format!(
                "{field}:\n- name: {}\n  namespace: '{}'\n  behavior: {behavior}\n  literals: ['«KEY»=«1|true|x y|\"q\"|»']\n\
                 «|  envs: [{env}]\n»«||  files: [«|key=»{env}]\n»«|||  options: {{«annotations|labels»: {{«KEY»: '1'}}}}\n»",
                object.name, object.namespace
            ));
            objects.push(object);
        }
        text
    }
}
