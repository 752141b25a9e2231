//! What `check --explain` says of a code. docs/codes.md is made from the same text.

use std::fmt::Write;

use base::Code;

/// Why a finding matters and what to write, for the codes whose message alone is not enough.
const ADVICE: &[(Code, &str, &str)] = &[
    (
        Code::BroadMatch,
        "The build changes things that nobody looked at. An empty `target` selects every resource. `[name=X]` in a \
         replacement is a regular expression, so it matches `X_USER` too. `namespace` rewrites every subject named \
         `default`, even one of another namespace. Selector labels are also added to the peers of a NetworkPolicy, which \
         then no longer match pods from outside the build.",
        "Remove the empty `target`, anchor the pattern as `[name=^X$]`, use a NamespaceTransformer with \
         `setRoleBindingSubjects: none`, or select the peers with `matchExpressions`.",
    ),
    (
        Code::ChangedOrder,
        "A merge patch puts its own items first. Init containers run in order, and `$(NAME)` is expanded only from the \
         variables above it, so the pod starts in the wrong order or gets the literal text `$(NAME)`.",
        "List the earlier items in the patch too. Their `name` is enough.",
    ),
    (
        Code::DeprecatedField,
        "The field still works, but a future version of kustomize's API will not have it.",
        "Use the field that the message names. `overseal edit fix` rewrites most of them.",
    ),
    (
        Code::DroppedContent,
        "The output lacks something that the base had. kustomize replaces a list whose merge key it does not know, which \
         holds for custom resources, and for built-in kinds under an `openapi` file that lacks them. It drops items that \
         lack or repeat their merge key. A JSON patch's `add` replaces a map that exists. `behavior: merge` keeps only the \
         `data` of a Secret.",
        "Change one item with a JSON patch, or give the whole list. Add a map's keys one by one. To remove the content on purpose, \
         say so with `$patch: replace` or `op: replace`.",
    ),
    (
        Code::IgnoredField,
        "The output is the same without the field. A `null` in `valuesInline`, for one, is dropped before helm sees it, so \
         the chart's default stays.",
        "Follow the message's hint, or remove the field. A `null` works in a file of `additionalValuesFiles`.",
    ),
    (
        Code::InvalidResource,
        "The apply fails, often after other objects have been applied, and Flux or Argo CD stops until the next commit. A client \
         that does not ask for strict validation silently loses an unknown field.",
        "Change the line that the error points at. If the cluster runs another version of Kubernetes, set its `kubeVersion` \
         in overseal.yaml, or pass `--helm-kube-version`.",
    ),
    (
        Code::InvalidSecret,
        "The API server refuses the Secret, so the pods that need it do not start.",
        "Put values in quotes, encode those under `data` in base64, and give the keys that the Secret's type requires.",
    ),
    (
        Code::LeftoverCiphertext,
        "The application gets the text `ENC[...]` in the place of its password.",
        "Encrypt the whole file with SOPS, and read it with `resources` or a `secretGenerator`. A value cannot be pasted \
         from one file into another.",
    ),
    (
        Code::LoadRestriction,
        "kustomize reads single files only in or below the kustomization's folder, so that a base can be moved or fetched.",
        "Give the other folder a kustomization and list the folder, or pass `--load-restrictor LoadRestrictionsNone`.",
    ),
    (
        Code::MissingKey,
        "The API server accepts the pod, but its container does not start.",
        "Correct the key, add it to the Secret or ConfigMap, or set `optional: true` on the reference.",
    ),
    (
        Code::PlaceholderLeft,
        "Unless a later step resolves it, the application gets the placeholder's text as its value.",
        "Pass `--placeholders` wherever the output is made. If a plugin resolves it later, waive this code.",
    ),
    (
        Code::RecipientsDiffer,
        "Someone who was removed from `.sops.yaml` can still decrypt the file, or someone who was added cannot.",
        "Run `overseal updatekeys FILE`. After a removal, run `overseal rotate` and change the values too.",
    ),
    (
        Code::RepeatedField,
        "kustomize keeps the last one and says nothing, so every patch or resource under the first is left out.",
        "Merge the two into one field.",
    ),
    (
        Code::SecretNotEncrypted,
        "Anyone who can read the repository can read the secret, also in its history.",
        "Run `overseal encrypt --in-place FILE`, and change the values if the file was ever committed. An env file needs a \
         rule in `.sops.yaml` whose `encrypted_regex` does not ask for `data`.",
    ),
    (
        Code::SopsHalfEncrypted,
        "A value was added to an encrypted file by hand. It is readable, and sops refuses the whole file.",
        "Remove the value, add it again with `overseal edit FILE`, and change it if it was committed.",
    ),
    (
        Code::StaleReference,
        "kustomize follows a new name, namespace or image only into the fields that it knows, and only within one \
         namespace. The other field still names what no longer exists, so a controller finds nothing or runs the old image.",
        "List the field under `nameReference` or `images` in a file of `configurations`. Give a generator the namespace of \
         its users. Leave a subject's `namespace` out, or make it that of the account.",
    ),
    (
        Code::StrayKey,
        "The patch has not done its job, and the object has a key such as `$patch` or `-` that means nothing.",
        "Remove an item of a custom resource's list with a JSON patch. To add to a map, end the path with the new key.",
    ),
    (
        Code::SuspectValue,
        "kustomize takes an env file literally: quotes stay in the value, and a name without `=` is empty. A file's last \
         line break becomes part of a Secret's value, so a token no longer matches. `tagSuffix` is added twice.",
        "Write `NAME=value` without quotes, save a token without a final line break, and give a whole tag as `newTag`.",
    ),
    (
        Code::TwoOwners,
        "Each owner overwrites the other's version at each reconciliation, and either may prune the object.",
        "Let one unit own the object, and leave it out of the other.",
    ),
    (
        Code::UnlistedFile,
        "The file looks deployed to whoever reads the repository, and a change to it has no effect.",
        "Add it to `resources` or `patches`, or delete it. A file that is named in a comment of the kustomization counts \
         as left out on purpose.",
    ),
    (
        Code::UnusedImage,
        "The old image is deployed, though the kustomization seems to change it.",
        "Make `name` the image as the base writes it, without its tag, or remove the entry.",
    ),
    (
        Code::UnusedPatch,
        "The change that the patch describes is not deployed. A shared patch is reported only if it matches in no build.",
        "Correct the `target`, or remove the patch.",
    ),
    (
        Code::UnusedReplacement,
        "The field keeps the value of the base, which is often a dummy.",
        "Correct the `select`, or remove the target.",
    ),
    (
        Code::VersionInSelector,
        "The selector of a Deployment, StatefulSet or DaemonSet cannot be changed, so the next release is refused.",
        "Set the label under `labels` with `includeTemplates: true` and without `includeSelectors`.",
    ),
    (
        Code::WrongNamespace,
        "kustomize puts `namespace` on every custom resource, even one that has no namespace in the cluster, but not on the \
         resources of a chart, which then go to the client's default namespace. A generator without the namespace of its \
         base's makes a second object.",
        "Keep cluster-wide objects in a kustomization without `namespace`, patch the namespace into a chart's resources, and \
         give a generator its base's `namespace` and `behavior: merge`.",
    ),
];

/// What the code means and, where there is more to say, why it matters and what to write.
pub fn explain_code(code: Code) -> String {
    let mut text = format!("{}\n", code.meaning());
    if let Some((_, why, remedy)) = ADVICE.iter().find(|(own, ..)| *own == code) {
        _ = write!(text, "\nWhy it matters: {why}\n\nWhat to write: {remedy}\n");
    }
    text
}

/// The manual's page of codes.
pub fn codes_page() -> String {
    let mut page = "# Error and warning codes\n\n\
        Every error and warning has one of these codes. `overseal check --explain CODE` prints the same text, and\n\
        [check.md](check.md#waiving-a-finding) says how to waive a finding by its code. This page is the output of\n\
        `overseal check --explain all`.\n"
        .to_owned();
    let (long, short): (Vec<Code>, _) = Code::ALL.iter().partition(|code| ADVICE.iter().any(|(own, ..)| own == *code));
    for code in long {
        _ = write!(page, "\n## {}\n\n{}", code.as_str(), explain_code(code));
    }
    page += "\n## Other codes\n\n| Code | Meaning |\n| --- | --- |\n";
    for code in short {
        _ = writeln!(page, "| `{}` | {} |", code.as_str(), code.meaning().replace('|', "\\|").replace('\n', " "));
    }
    page
}
