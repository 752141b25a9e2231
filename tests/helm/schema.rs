//! References in a chart's values.schema.json, which helm follows by itself.

use serde_json::{Value, json};

use crate::fixture::{assert_holds, build, with_local_chart, with_remote_chart};
use crate::servers::charts::ChartRepository;
use crate::servers::git::Repositories;
use crate::servers::http::{HttpServer, Request, Response};
use crate::support::{OVERSEAL, Tree, peer, run};

const ENTRY: &str = "helmCharts:\n- name: demo";
const SCHEMA: &str = "charts/demo/values.schema.json";
/// What helm asks for once it has read the file outside.
const TELLTALE: &str = "read-from-outside";

/// Writes a schema beside the tree, and returns a reference to it.
fn outside(tree: &Tree) -> Value {
    let path = tree.home().join("outside.json");
    std::fs::write(&path, json!({"required": [TELLTALE]}).to_string()).unwrap();
    json!({"$ref": format!("file://{}", path.display())})
}

fn serve(schema: Value) -> HttpServer {
    HttpServer::start(move |_: &Request| Response::new(200, schema.to_string()))
}

#[test]
fn a_file_outside_is_read_only_by_a_build_that_is_not_confined() {
    let Some(tree) = with_local_chart(ENTRY) else { return };
    tree.write(SCHEMA, outside(&tree).to_string());
    for helm in ["helm", "helm3"].into_iter().filter(|helm| peer(helm).is_some()) {
        build(&tree, &["--helm-command", helm]).refusal(&[TELLTALE]);
    }
    let expected = ["helm-schema", "values.schema.json` refers to", "outside.json"];
    build(&tree, &["--root", "."]).refusal(&[&expected[..], &["kustomization.yaml:2"]].concat());

    let mut plugin = tree.command(OVERSEAL);
    run(plugin.arg("argocd").current_dir(tree.path("charts/demo")).env("ARGOCD_APP_NAME", "shop")).refusal(&expected);
    let source = "source: {repoURL: 'https://127.0.0.1/repo', path: charts/demo}";
    let application = "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: shop}";
    let render = |more: &str| {
        tree.write("application.yaml", format!("{application}\nspec: {{{}}}", source.replace('}', more)));
        tree.overseal(&["render", "application.yaml", "--source", "https://127.0.0.1/repo=.", "--no-remote"])
    };
    render("}").refusal(&expected);
    assert_holds(&render(", helm: {skipSchemaValidation: true}}").success(), "name: shop-demo");
}

#[test]
fn a_url_is_held_against_the_policy_and_even_an_allowed_one_is_not_followed() {
    let Some(tree) = with_local_chart(ENTRY) else { return };
    let server = serve(outside(&tree));
    tree.write(SCHEMA, json!({"$ref": format!("{}/team/schema.json", server.url)}).to_string());
    build(&tree, &["--no-remote"]).refusal(&["helm-schema", SCHEMA, "`--no-remote` forbids"]);
    build(&tree, &["--allow-remote", &format!("{}/other", server.url)]).refusal(&["does not match any"]);
    let mut plugin = tree.command(OVERSEAL);
    plugin.args(["argocd", "--allow-remote", &format!("{}/other", server.url)]).env("ARGOCD_APP_NAME", "shop");
    run(plugin.current_dir(tree.path("charts/demo"))).refusal(&["helm-schema", "does not match any"]);
    for flags in [
        &["--allow-remote", &server.url][..],
        &["--root", ".", "--helm-command", if peer("helm3").is_some() { "helm3" } else { "helm" }],
        &["--offline"],
        &["--locked"],
    ] {
        let finished = build(&tree, flags);
        assert_holds(&finished.stderr, "warning[helm-schema-skipped]");
        assert_holds(&finished.success(), "chart: demo-1.0.0");
    }
    assert!(server.requests().is_empty());
    build(&tree, &[]).refusal(&[TELLTALE]);
}

#[test]
fn a_schema_that_is_complete_in_itself_still_checks_the_values() {
    let Some(tree) = with_local_chart(ENTRY) else { return };
    let server = serve(json!({}));
    let schema = |id: String| {
        let size = json!({"$ref": "#/definitions/large"});
        json!({"$id": id, "properties": {"size": size}, "definitions": {"large": {"minimum": 5}}}).to_string()
    };
    tree.write(SCHEMA, schema(format!("{}/schema.json", server.url)));
    build(&tree, &["--root", ".", "--no-remote"]).refusal(&["helm cannot render", "size"]);
    tree.write(SCHEMA, schema(format!("{}/schema.json?", server.url)));
    assert_holds(&build(&tree, &["--no-remote"]).stderr, "warning[helm-schema-skipped]");
    assert!(server.requests().is_empty());
}

#[test]
fn sub_charts_and_packed_charts_are_searched_too() {
    let (Some(tree), Some(charts)) = (with_local_chart(ENTRY), ChartRepository::new()) else { return };
    let schema = outside(&tree).to_string();
    let refuses = |tree: &Tree, name: &str| build(tree, &["--root", "."]).refusal(&["helm-schema", name]);
    let packed = std::fs::read(charts.publish("inner", "1.0.0", &[("values.schema.json", &schema)])).unwrap();
    let server = HttpServer::start(charts.handler());

    let manifest = "apiVersion: v2\nname: middle\nversion: 1.0.0\n";
    tree.write("charts/demo/charts/middle/Chart.yaml", manifest);
    tree.write("charts/demo/charts/middle/charts/inner-1.0.0.tgz", packed);
    build(&tree, &[]).refusal(&[TELLTALE]);
    refuses(&tree, "middle/charts/inner-1.0.0.tgz/inner/values.schema.json");

    run(tree.command("helm").args(["package", "charts/demo/charts/middle", "-d", "charts/demo/charts"])).success();
    std::fs::remove_dir_all(tree.path("charts/demo/charts/middle")).unwrap();
    refuses(&tree, "middle-1.0.0.tgz/middle/charts/inner/values.schema.json");

    std::fs::remove_dir_all(tree.path("charts/demo/charts")).unwrap();
    let dependency = format!("dependencies: [{{name: inner, version: 1.0.0, repository: '{}'}}]", server.url);
    tree.write("charts/demo/Chart.yaml", format!("{}{dependency}", manifest.replace("middle", "demo")));
    refuses(&tree, "inner@1.0.0/values.schema.json");

    charts.publish("demo", "1.0.0", &[("values.schema.json", &schema)]);
    refuses(&with_remote_chart(&server.url, "1.0.0"), "demo@1.0.0/values.schema.json");
}

#[test]
fn a_remote_base_is_confined_without_any_flag() {
    let Some(tree) = with_local_chart(ENTRY) else { return };
    let (repositories, schema) = (Repositories::new(), outside(&tree).to_string());
    let manifest = ("charts/demo/Chart.yaml", "apiVersion: v2\nname: demo\nversion: 1.0.0\n");
    let files = [("kustomization.yaml", ENTRY), manifest, ("charts/demo/values.yaml", ""), (SCHEMA, &schema)];
    repositories.commit("org/base.git", &files);
    let server = HttpServer::start(repositories.handler());
    tree.write("kustomization.yaml", format!("resources: ['{}/org/base.git']", server.url));
    build(&tree, &[]).refusal(&["helm-schema", "outside.json"]);
}
