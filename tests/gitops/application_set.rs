//! ApplicationSets.

use serde_json::json;

use super::*;

/// A set named `fleet`. `spec` is further fields in flow style, in which `REPO` stands for [`REPOSITORY`].
pub fn set(spec: &str) -> String {
    format!(
        "apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata: {{name: fleet, namespace: argocd}}\nspec: {{{}}}\n",
        spec.replace("REPO,", &format!("'{REPOSITORY}',"))
    )
}

/// A set whose Applications are named `name`, deploy nothing, and have the annotation `shows`.
fn showing(is_go: bool, generators: &str, name: &str, shows: &str) -> String {
    set(&format!(
        "goTemplate: {is_go}, generators: [{generators}], template: {{metadata: {{name: {name:?}, annotations: \
         {{shows: {shows:?}}}}}, spec: {{destination: {{name: in-cluster}}, source: {{repoURL: REPO, path: empty}}}}}}"
    ))
}

pub fn cluster_secret(name: &str, server: &str, labels: &str) -> String {
    format!(
        "apiVersion: v1\nkind: Secret\nmetadata: {{name: cluster-{}, namespace: argocd, labels: \
         {{argocd.argoproj.io/secret-type: cluster, {labels}}}}}\nstringData: {{name: {name}, server: '{server}', config: {PASSWORD}}}\n",
        name.to_lowercase()
    )
}

/// Renders the cluster `root` of a tree that stands for [`REPOSITORY`].
pub fn render_root(tree: &Tree, flags: &[&str]) -> Finished {
    let source = format!("--source={REPOSITORY}=.");
    run(tree
        .command(OVERSEAL)
        .args(["render", "root", "--offline", &source])
        .args(flags)
        .env("SOPS_AGE_KEY", demo_key()))
}

fn repository() -> Tree {
    let clusters = [("EU", "https://eu.invalid", "tier: gold"), ("us", "https://us.invalid", "tier: plain")];
    Tree::new(&[
        ("empty/.keep", ""),
        (
            "root/clusters.yaml",
            &clusters.map(|(name, server, labels)| cluster_secret(name, server, labels)).join("---\n"),
        ),
        ("apps/Cart_1/deep/a.txt", ""),
        ("apps/web/a.txt", ""),
        ("apps/.hidden/a.txt", ""),
        (
            "envs/dev.yaml",
            "{env: dev, db: {size: 12345678, live: yes, hosts: [a, b], none: null}, apps: [{app: a}, {app: b}]}",
        ),
        ("envs/eu/all.yaml", "[{env: one}, {env: two}]"),
    ])
}

fn applications(text: &str) -> Vec<Value> {
    parse(text).into_iter().filter(|object| object["kind"] == "Application").collect()
}

#[track_caller]
fn check(tree: &Tree, set: String, expected: &[&str]) {
    tree.write("root/set.yaml", &set);
    let shown = |it: &Value| {
        format!(
            "{}: {}",
            it["metadata"]["name"].as_str().unwrap(),
            it["metadata"]["annotations"]["shows"].as_str().unwrap()
        )
    };
    let rendered = render_root(tree, &["--strict"]).success();
    assert_eq!(applications(&rendered).iter().map(shown).collect::<Vec<_>>(), expected, "{set}");
}

#[test]
fn each_generator_feeds_a_go_template() {
    let tree = repository();
    let files = |pattern: &str| format!("{{git: {{repoURL: REPO, files: [{{path: '{pattern}'}}]}}}}");
    let directories = |list: &str| {
        format!("{{git: {{repoURL: REPO, directories: [{list}], values: {{v: '{{{{ .path.basename }}}}!'}}}}}}")
    };
    let (go, path) = (
        |generators: &str, name: &str, shows: &str| showing(true, generators, name, shows),
        "{{ .path.basenameNormalized }}",
    );
    check(
        &tree,
        go("{list: {elements: [{e: a}], elementsYaml: '[{e: b, x: 1}]'}}", "{{ .e }}", "{{ .x }}"),
        &["a: <no value>", "b: 1"],
    );
    check(
        &tree,
        go(&directories("{path: 'apps/**'}"), path, "{{ .path.segments }} {{ .values.v }}"),
        &["cart-1: [apps Cart_1] Cart_1!", "web: [apps web] web!"],
    );
    check(
        &tree,
        go(&directories("{path: apps/web, exclude: true}, {path: '*/[Cw]*'}"), path, "{{ .path.path }}"),
        &["cart-1: apps/Cart_1"],
    );
    check(
        &tree,
        go(&files("envs/*.yaml"), "{{ .env }}", "{{ .path.path }} {{ .path.filename }}"),
        &["dev: envs dev.yaml", "one: envs/eu all.yaml", "two: envs/eu all.yaml"],
    );
    check(&tree, go(&files("envs/**/*.yaml"), "{{ .env }}", "x"), &["one: x", "two: x"]);
    check(
        &tree,
        go("{clusters: {}}", "{{ .nameNormalized }}", "{{ .server }}"),
        &["eu: https://eu.invalid", "us: https://us.invalid", "in-cluster: https://kubernetes.default.svc"],
    );
    let gold = "{clusters: {selector: {matchExpressions: [{key: tier, operator: NotIn, values: [plain]}]}}}";
    check(
        &tree,
        go(gold, "{{ .nameNormalized }}", "{{ .metadata.labels.tier }}[{{ index .metadata.labels \"x\" }}]"),
        &["eu: gold[]"],
    );
    check(
        &tree,
        go("{clusters: {flatList: true}}", "all", "{{ range .clusters }}{{ .name }},{{ end }}"),
        &["all: EU,us,in-cluster,"],
    );

    let from_file = format!(
        "{{matrix: {{generators: [{}, {{list: {{elementsYaml: '{{{{ toJson .apps }}}}'}}, selector: {{matchLabels: {{app: b}}}}}}]}}}}",
        files("envs/dev.yaml")
    );
    check(
        &tree,
        go(&from_file, "{{ .env }}-{{ .app }}", "{{ .db.size }} {{ .db.live }}"),
        &["dev-b: 1.2345678e+07 true"],
    );
    let (first, second) =
        ("{list: {elements: [{e: a, m: {x: '', y1: 1}}, {e: b}]}}", "{list: {elements: [{e: a, m: {x: s, z: 2}}]}}");
    let combined = |kind: &str| format!("{{{kind} generators: [{first}, {second}]}}}}");
    check(
        &tree,
        go(&combined("matrix: {"), "{{ .e }}", "{{ toJson .m }}"),
        &[r#"a: {"x":"","y1":1,"z":2}"#, r#"b: {"x":"s","z":2}"#],
    );
    check(
        &tree,
        go(&combined("merge: {mergeKeys: [e],"), "{{ .e }}", "{{ toJson .m }}"),
        &[r#"a: {"x":"s","y1":1,"z":2}"#, "b: null"],
    );

    let functions = "{{ normalize .t }} {{ slugify .t }} {{ slugify 8 .t }} {{ slugify 4 false .t }} {{ toYaml (fromYaml \"b: 1\") }}";
    check(
        &tree,
        go("{list: {elements: [{t: 'Big  Shop.EU!'}]}}", "a", functions),
        &["a: big--shop.eu big-shop-eu big-shop big b: 1"],
    );
}

#[test]
fn the_old_syntax_has_flat_names() {
    let tree = repository();
    let file = "{git: {repoURL: REPO, pathParamPrefix: p, files: [{path: envs/dev.yaml}]}}";
    let shows = "{{db.size}} {{ db.hosts.1 }} {{db.none}} {{p.path[0]}} {{p.path.filename}} {{ unknown }}";
    check(&tree, showing(false, file, "{{env}}", shows), &["dev: 1.2345678e+07 b <nil> envs dev.yaml {{ unknown }}"]);
    let merged = "{merge: {mergeKeys: [name], generators: [{clusters: {selector: {matchLabels: {tier: gold}}, values: {a: '{{name}}', b: b}}},
        {list: {elements: [{name: EU, values: {b: later}}]}}]}}";
    check(
        &tree,
        showing(false, merged, "{{nameNormalized}}", "{{metadata.labels.tier}} {{values.a}} {{values.b}}"),
        &["eu: gold EU later"],
    );
}

#[test]
fn an_application_is_printed_as_the_controller_stores_it() {
    let tree = repository();
    tree.write(
        "root/set.yaml",
        set("goTemplate: true,
          generators: [{list: {elements: [{e: a}], template: {metadata: {labels: {own: generator}}, spec: {project: '', destination: {}}}}}],
          template: {metadata: {name: '{{ .e }}', namespace: lost, labels: {'is-{{ .e }}': '', own: set, gone: x}},
            spec: {project: shop, destination: {name: in-cluster}, syncPolicy: {syncOptions: []}, info: [],
              source: {repoURL: REPO, path: empty, targetRevision: '', helm: {skipCrds: false}, directory: {exclude: x}}}},
          templatePatch: '{metadata: {labels: {gone: null}, finalizers: [mine]}, spec: {project: other, source: {directory: {recurse: {{ eq .e \"a\" }} }}}}'"),
    );
    let metadata = json!({"name": "a", "namespace": "argocd", "labels": {"is-a": "", "own": "generator"},
        "finalizers": ["mine", "resources-finalizer.argocd.argoproj.io"]});
    let source = json!({"repoURL": REPOSITORY, "path": "empty", "directory": {"exclude": "x", "recurse": true}});
    let spec = json!({"project": "shop", "destination": {"name": "in-cluster"}, "source": source});
    assert_eq!(
        applications(&render_root(&tree, &[]).success()),
        [json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "metadata": metadata, "spec": spec})]
    );
}

#[test]
fn a_generator_that_needs_a_service_is_named() {
    let tree = repository();
    for (generators, count) in
        [("{pullRequest: {github: {}}}", 0), ("{pullRequest: {github: {}}}, {list: {elements: [{e: a}]}}", 1)]
    {
        tree.write("root/set.yaml", showing(true, generators, "{{ .e }}", "x"));
        let finished = render_root(&tree, &[]);
        let told = ["`pullRequest` generator needs a service", "ApplicationSet argocd/fleet"];
        assert!(told.iter().all(|text| finished.stderr.contains(text)), "{}", finished.stderr);
        assert_eq!(applications(&finished.success()).len(), count);
    }
}

#[test]
fn an_encrypted_cluster_is_used_only_where_it_may_be_shown() {
    let tree = repository();
    tree.write(
        "root/set.yaml",
        showing(true, "{clusters: {selector: {matchLabels: {a: b}}}}", "one", "{{ toJson . }}"),
    );
    let secret = cluster_secret("eu", "https://hidden.invalid", "a: b");
    for (encrypts, mode, is_shown) in
        [("^stringData$", "decrypt", true), ("^stringData$", "redact", false), ("^config$", "redact", true)]
    {
        tree.write("root/clusters.yaml", encrypted(&secret, encrypts));
        let finished = render_root(&tree, &["--secrets", mode, "--name", "fleet"]);
        let all = finished.stdout + &finished.stderr;
        assert!(all.contains("hidden.invalid") == is_shown && !all.contains(PASSWORD), "{encrypts} {mode}: {all}");
        assert!(is_shown || all.contains("name or address is encrypted"), "{all}");
    }
}

#[test]
fn an_encrypted_value_stays_secret_in_a_template() {
    let tree = repository();
    let first = format!("{{clusters: {{selector: {{matchLabels: {{tier: gold}}}}, values: {{v: {PASSWORD}}}}}}}");
    let path = "{git: {repoURL: REPO, files: [{path: '../{{ .values.v }}'}]}}";
    for (generators, name, shows, is_refused) in [
        (&first, "a", "{{ upper .values.v }}", false),
        (&first, "{{ .values.v }}", "x", true),
        (&format!("{{matrix: {{generators: [{first}, {path}]}}}}"), "a", "x", true),
    ] {
        tree.write("root/set.yaml", encrypted(&showing(true, generators, name, shows), "^values$"));
        tree.write(".sops.yaml", format!("creation_rules: [{{age: {}}}]", recipient()));
        let finished = render_root(&tree, &["--secrets=seal", "--name=fleet"]);
        assert_eq!(finished.code, Some(i32::from(is_refused)), "{}", finished.stderr);
        let all = (finished.stdout + &finished.stderr).to_lowercase();
        assert!(
            !all.contains(PASSWORD) && all.contains(if is_refused { "kept secret" } else { "shows: enc[" }),
            "{all}"
        );
    }
}

#[test]
fn what_argo_cd_refuses_is_refused() {
    let tree = repository();
    let (one, two) = ("{list: {elements: [{e: a}]}}", "{list: {elements: [{e: a}, {e: a, f: b}]}}");
    let many = format!("{{list: {{elements: [{}]}}}}", vec!["{}"; 400].join(","));
    for (is_go, generators, name, message) in [
        (true, one, "{{ env \"HOME\" }}", "\"env\" not defined"),
        (true, one, "Big_{{ .e }}", "`Big_a` cannot be the name"),
        (true, two, "{{ .e }}", "two of the Applications are named `a`"),
        (true, "{lists: {}}", "a", "did you mean `list`?"),
        (true, &format!("{{matrix: {{generators: [{one}]}}}}"), "a", "exactly two generators"),
        (true, &format!("{{matrix: {{generators: [{many}, {many}]}}}}"), "a", "limit of 100,000"),
        (true, &format!("{{merge: {{mergeKeys: [e], generators: [{two}, {one}]}}}}"), "a", "have the same `e`"),
        (true, "{git: {repoURL: REPO, files: [{path: '../*'}]}}", "a", "outside the repository"),
        (false, "{list: {elements: [{e: 1}]}}", "a", "`e` must be a string"),
        (
            false,
            &format!("{{matrix: {{generators: [{one}, {{list: {{elements: [{{e: b}}]}}}}]}}}}"),
            "a",
            "set `e` to two values",
        ),
    ] {
        tree.write("root/set.yaml", showing(is_go, generators, name, "x"));
        render_root(&tree, &[]).refusal(&[message, "root/set.yaml", "fleet"]);
    }
}
