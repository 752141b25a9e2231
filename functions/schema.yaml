# The OpenAPI schema of the function's configuration, in the form that the KRM Functions specification gives it.
apiVersion: config.kubernetes.io/v1alpha1
kind: KRMFunctionDefinition
metadata:
  name: overseal
spec:
  group: overseal.dev
  description: Renders a kustomize overlay, and decrypts or seals its SOPS secrets.
  names:
    kind: Overseal
  versions:
  - name: v1alpha1
    idempotent: true
    license: Apache-2.0
    schema:
      openAPIV3Schema:
        type: object
        required: [apiVersion, kind, metadata]
        additionalProperties: false
        properties:
          apiVersion:
            type: string
            enum: [overseal.dev/v1alpha1]
          kind:
            type: string
            enum: [Overseal]
          metadata:
            type: object
          spec:
            type: object
            additionalProperties: false
            properties:
              path:
                description: The kustomization to render. Without it and `resources`, the items themselves are decrypted.
                type: string
              resources:
                description: In place of `path`, the encrypted files to render, in a package that has no kustomization.
                type: array
                items:
                  type: string
              output:
                description: Under kpt, the folder that the result replaces. The default is rendered/NAME.
                type: string
              secrets:
                description: What to do with SOPS files. The default is seal under kpt, and decrypt under kustomize.
                type: string
                enum: [decrypt, seal, redact, keep]
              macOnlyEncrypted:
                description: Under kpt, the MAC of sealed output covers only the encrypted values, so that later steps may change the others.
                type: boolean
              verifySops:
                description: Under kpt, the step renders nothing, and verifies that sops can decrypt the output of earlier steps.
                type: boolean
              kubeVersion:
                description: Capabilities.KubeVersion, for a chart whose entry has none.
                type: string
              apiVersions:
                description: Added to Capabilities.APIVersions, for a chart whose entry lists none.
                type: array
                items:
                  type: string
              loadRestrictor:
                description: Whether a kustomization may read files outside its folder.
                type: string
                enum: [LoadRestrictionsRootOnly, LoadRestrictionsNone]
              files:
                description: By path, the text of files that the host does not send or would reformat.
                type: object
                additionalProperties:
                  type: string
              binaryFiles:
                description: Like files, in base64, for content that is not UTF-8.
                type: object
                additionalProperties:
                  type: string
                  format: byte
              keys:
                description: Private keys. Allowed only under kpt fn eval, in a configuration outside the package.
                type: array
                items:
                  type: string
