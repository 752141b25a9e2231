//! `overseal edit` on a kustomization, which changes no more than it must.

mod random;

use crate::pipeline::DEPLOYMENT;
use crate::support::Tree;

fn tree(kustomization: &str) -> Tree {
    let service = "{apiVersion: v1, kind: Service, metadata: {name: db}}";
    Tree::new(&[("kustomization.yaml", kustomization), ("app.yaml", DEPLOYMENT), ("db.yaml", service)])
}

fn words(call: &str) -> Vec<&str> {
    ["edit"].into_iter().chain(call.split(' ')).collect()
}

#[track_caller]
fn edits(before: &str, call: &str, after: &str) {
    let tree = tree(before);
    assert_eq!(tree.overseal(&words(call)).success(), "");
    assert_eq!(tree.read("kustomization.yaml"), after);
}

#[test]
fn a_value_keeps_its_quotes_and_its_comment() {
    let images = "images:\n  - name: z\n\n  - name: web  # ours\n    newTag: '1'   # pinned\n# end\n";
    edits(images, "set image web:v2", &images.replace("'1'", "'v2'"));
    edits(
        images,
        "set image a=b:1.10",
        &images.replace("# end", "  - name: a\n    newName: b\n    newTag: \"1.10\"\n# end"),
    );
    edits("namespace: # here\nresources: []", "set namespace on", "namespace: \"on\" # here\nresources: []\n");
    edits("images:\n- newName: a\n  name: web\n", "set image web:v2", "images:\n- name: web\n  newTag: v2\n");
}

#[test]
fn a_list_keeps_its_form() {
    let add = "add resource d*.yaml";
    edits("resources: [app.yaml] # all\n", add, "resources: [app.yaml, db.yaml] # all\n");
    edits("resources: [\n  app.yaml # a\n]\n", add, "resources: [\n  app.yaml, # a\n  db.yaml\n]\n");
    edits("resources: [] # none\nnamespace: a\n", add, "resources: # none\n- db.yaml\nnamespace: a\n");
    edits("\u{feff}resources:\r\n    - app.yaml", add, "\u{feff}resources:\r\n    - app.yaml\r\n    - db.yaml\r\n");
    edits("# only this\n", add, "# only this\nresources:\n- db.yaml\n");
    edits("resources:\n# - old\n- db.yaml # b\n", "remove resource *.yaml", "resources: []\n# - old\n");
    edits("resources: [a, b, c]\n", "remove resource a c", "resources: [b]\n");
    edits("bases: [a]\ncomponents: [a, b]\n", "remove component a", "bases: [a]\ncomponents: [b]\n");
}

#[test]
fn a_file_may_be_json_or_become_empty() {
    let json = "{\n  \"resources\": [\"a\"]\n}\n";
    edits(json, "set replicas b=1", &json.replace(']', "],\n  \"replicas\": [{\"name\": \"b\", \"count\": 1}]"));
    edits("{} # none\n", "set namespace a", "# none\nnamespace: a\n");
    edits("null\n", "set namespace a", "namespace: a\n");
    edits("# own\nnamespace: a\n", "set namespace ", "# own\n");
}

#[test]
fn an_alias_keeps_its_value_when_its_anchor_changes() {
    let images = |first, second| format!("images:\n- name: a\n  newTag: {first}\n- name: b\n  newTag: {second}\n");
    edits(&images("&tag v1", "*tag"), "set image b:v2", &images("&tag v1", "v2"));
    edits(&images("&tag v1", "*tag"), "set image a:v2", &images("&tag v2", "v1"));
}

#[test]
fn an_image_that_is_listed_twice_changes_in_both_places() {
    let images = "images: [{name: a, newTag: v1}]\nimageTags: [{name: a, newTag: v1}]\n";
    edits(images, "set image a:v2", &images.replace("v1", "v2"));
}

#[test]
fn a_literal_changes_in_its_place() {
    let generator = "secretGenerator:\n- name: a\n  literals:\n  - one=1 # first\n  - two=2\n";
    edits(generator, "set secret a --from-literal one=x=y", &generator.replace("=1", "=x=y"));
}

#[test]
fn an_edit_that_changes_nothing_writes_nothing() {
    edits("resources: [app.yaml]", "add resource app.yaml", "resources: [app.yaml]");
}

#[test]
fn fixing_moves_the_comments_with_the_fields() {
    let head = "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\nresources: [db.yaml]\n";
    edits(&format!("{head}imageTags: [name: a]\nimages: []\n"), "fix", &format!("{head}images:\n- name: a\n"));
    edits(
        &format!("{head}# ours\ncommonLabels:\n  team: a # why\npatchesStrategicMerge:\n# above\n- db.yaml # beside\n"),
        "fix",
        &format!(
            "{head}# ours\nlabels:\n- pairs:\n    team: a # why\n  includeSelectors: true\n\
             patches:\n# above\n- path: db.yaml # beside\n"
        ),
    );
}

#[test]
fn converted_vars_build_the_same_output_or_draw_a_warning() {
    let vars = "resources: [db.yaml, base]\nvars: [{name: DB, objref: {apiVersion: v1, kind: Service, name: db}}]\n";
    for (spec, is_same) in [("{containers: [{args: [--host=$(DB)]}]}", true), ("{hostname: $(DB)}", false)] {
        let tree = tree(vars);
        tree.write("base/kustomization.yaml", "resources: [inner]");
        tree.write("base/inner/kustomization.yaml", "resources: [pod.yaml]");
        tree.write(
            "base/inner/pod.yaml",
            format!("{{apiVersion: v1, kind: Pod, metadata: {{name: a}}, spec: {spec}}}"),
        );
        let before = tree.overseal(&["build"]).success();

        let fixed = tree.overseal(&words("fix --vars"));

        assert_eq!((fixed.code, fixed.stderr.contains("output-differs")), (Some(0), !is_same), "{}", fixed.stderr);
        assert!(tree.read("base/inner/pod.yaml").contains("DB_PLACEHOLDER"));
        assert_eq!(tree.overseal(&["build", "--strict"]).success() == before, is_same);
    }
}

#[test]
fn a_refusal_names_its_cause_and_leaves_the_file() {
    for (text, call, cause) in [
        ("resources: []\nnamePrefx: a\n", "set namespace a", "kustomization.yaml:2"),
        ("commonLabels: {a: b}\n", "add label a:c", "--force"),
        ("resources: []\n", "add resource ap.yaml", "did you mean `app.yaml`?"),
        ("resources: []\n", "add secret a --from-file password=made-up", "needs one file"),
        ("resources: []\n", "add secret a --from-literal made-up", "KEY=value"),
        ("resources: []\n", "set image web", "NAME:TAG"),
    ] {
        let tree = tree(text);
        assert!(!tree.overseal(&words(call)).refusal(&[cause]).contains("made-up"));
        assert_eq!(tree.read("kustomization.yaml"), text);
    }
    Tree::new(&[]).overseal(&words("set namespace a")).refusal(&["no kustomization.yaml", "create"]);
    tree("").overseal(&["create"]).refusal(&["exists already"]);
}
