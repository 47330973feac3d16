# Name your image and your bucket below, create the secrets that nodes.yaml describes, then:
#   kubectl apply -k deploy/kubernetes
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [servers.yaml, nodes.yaml]
images:
  - name: crawlstream
    newName: registry.example.com/crawlstream
    newTag: "0.1.0"
configMapGenerator:
  - name: crawlstream
    literals:
      - CRAWLSTREAM_REDIS=redis://redis:6379
      - CRAWLSTREAM_KAFKA=kafka:9092
      - CRAWLSTREAM_NAME=default
      - CRAWLSTREAM_OUT=s3://your-bucket/corpus
      - CRAWLSTREAM_BIND=0.0.0.0
      - CRAWLSTREAM_PORT=9100
      - CRAWLSTREAM_LOG_FORMAT=json
    options:
      disableNameSuffixHash: true
