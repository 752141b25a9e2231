# There is no `discover` rule, so the plugin renders only the Applications that name it.
apiVersion: argoproj.io/v1alpha1
kind: ConfigManagementPlugin
metadata:
  name: overseal
spec:
  generate:
    command: [overseal, argocd]
    # The remote policy goes here too, for instance --allow-remote=github.com/org.
    args: [--enable-helm]
  # Lends the login of the Application's repository, for bases on the same server.
  provideGitCreds: true
  parameters:
    static:
      - name: chart
        tooltip: A chart in another repository, by repoURL, targetRevision, and chart or path
        collectionType: map
      - name: valueFiles
        tooltip: Paths or git URLs of values files; later ones win
        collectionType: array
      - name: ignoreMissingValueFiles
        itemType: boolean
      - name: values
        tooltip: A YAML document of values, which wins over the files
      - name: parameters
        tooltip: As helm's --set
        collectionType: map
      - name: stringParameters
        tooltip: As helm's --set-string
        collectionType: map
      - name: releaseName
      - name: namespace
      - name: skipCrds
        itemType: boolean
      - name: skipTests
        itemType: boolean
      - name: skipSchemaValidation
        itemType: boolean
      - name: images
        tooltip: As `kustomize edit set image`
        collectionType: array
      - name: namePrefix
      - name: nameSuffix
      - name: components
        collectionType: array
      - name: recurse
        itemType: boolean
      - name: include
      - name: exclude
