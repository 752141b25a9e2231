apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: { name: queues.example.com }
spec:
  group: example.com
  scope: Namespaced
  names: { kind: Queue, plural: queues, shortNames: [qu] }
  versions:
    - name: v1
      served: true
      storage: true
      subresources: { status: {} }
      additionalPrinterColumns: [{ name: Mode, type: string, jsonPath: .spec.mode }]
      schema:
        openAPIV3Schema:
          type: object
          properties:
            status: { type: object, x-kubernetes-preserve-unknown-fields: true }
            spec:
              type: object
              required: [mode, topics]
              x-kubernetes-validations:
                - rule: "self.mode != 'Durable' || has(self.retention)"
                  message: a durable queue needs a retention
              properties:
                mode: { type: string, enum: [Durable, Transient], default: Transient }
                size: { x-kubernetes-int-or-string: true, pattern: "^[0-9]+%$" }
                since: { type: string, format: date-time }
                extra: { type: object, x-kubernetes-preserve-unknown-fields: true }
                retention:
                  type: string
                  x-kubernetes-validations: [{ rule: "duration(self) >= duration('1m')" }]
                workers:
                  type: object
                  x-kubernetes-validations: [{ rule: self.least <= self.most, fieldPath: .least }]
                  properties:
                    least: { type: integer, minimum: 0, default: 1 }
                    most: { type: integer, maximum: 100 }
                topics:
                  type: array
                  minItems: 1
                  x-kubernetes-list-type: set
                  items: { type: string, maxLength: 20, pattern: "^[a-z]+$" }
                routes:
                  type: array
                  maxItems: 8
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [name, port]
                  x-kubernetes-validations: [{ rule: "self.exists_one(route, has(route.tls) && route.tls)" }]
                  items:
                    type: object
                    required: [name]
                    properties:
                      name: { type: string, minLength: 1 }
                      port: { type: integer, default: 5672 }
                      tls: { type: boolean }
                tags: { type: object, maxProperties: 4, additionalProperties: { type: string } }
