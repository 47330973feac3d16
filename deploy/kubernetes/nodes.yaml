# The processors read AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY, AWS_REGION and, if need be, AWS_ENDPOINT_URL from:
#   kubectl create secret generic crawlstream-s3 --from-env-file=s3.env
# The dashboard, on port 9100, reads its token from:
#   kubectl create secret generic crawlstream-dashboard --from-literal=CRAWLSTREAM_TOKEN=...
# Nodes exit and are restarted until the crawl has been seeded.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: fetcher
spec:
  replicas: 3
  selector:
    matchLabels: { app: crawlstream, role: fetcher }
  template:
    metadata:
      labels: { app: crawlstream, role: fetcher }
      annotations: { prometheus.io/scrape: "true", prometheus.io/port: "9100" }
    spec:
      enableServiceLinks: false
      automountServiceAccountToken: false
      securityContext: { runAsNonRoot: true }
      containers:
        - name: fetcher
          image: crawlstream
          args: [fetch]
          envFrom:
            - configMapRef: { name: crawlstream }
          ports:
            - { name: metrics, containerPort: 9100 }
          livenessProbe:
            httpGet: { path: /healthz, port: metrics }
            initialDelaySeconds: 20
          readinessProbe:
            httpGet: { path: /readyz, port: metrics }
          resources:
            requests: { cpu: "1", memory: 512Mi }
            limits: { memory: 1Gi }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: processor
spec:
  replicas: 2
  selector:
    matchLabels: { app: crawlstream, role: processor }
  template:
    metadata:
      labels: { app: crawlstream, role: processor }
      annotations: { prometheus.io/scrape: "true", prometheus.io/port: "9100" }
    spec:
      enableServiceLinks: false
      automountServiceAccountToken: false
      securityContext: { runAsNonRoot: true }
      containers:
        - name: processor
          image: crawlstream
          args: [process, --processes, "2"]
          envFrom:
            - configMapRef: { name: crawlstream }
            - secretRef: { name: crawlstream-s3 }
          ports:
            - { name: metrics, containerPort: 9100 }
          livenessProbe:
            httpGet: { path: /healthz, port: metrics }
            initialDelaySeconds: 20
          readinessProbe:
            httpGet: { path: /readyz, port: metrics }
          resources:
            requests: { cpu: "2", memory: 1Gi }
            limits: { memory: 5Gi }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: dashboard
spec:
  replicas: 1
  selector:
    matchLabels: { app: crawlstream, role: dashboard }
  template:
    metadata:
      labels: { app: crawlstream, role: dashboard }
    spec:
      enableServiceLinks: false
      automountServiceAccountToken: false
      securityContext: { runAsNonRoot: true }
      containers:
        - name: dashboard
          image: crawlstream
          args: [dashboard]
          envFrom:
            - configMapRef: { name: crawlstream }
            - secretRef: { name: crawlstream-dashboard }
          ports:
            - { name: metrics, containerPort: 9100 }
          livenessProbe:
            httpGet: { path: /healthz, port: metrics }
            initialDelaySeconds: 20
          readinessProbe:
            httpGet: { path: /readyz, port: metrics }
          resources:
            requests: { cpu: 100m, memory: 512Mi }
            limits: { memory: 1Gi }
