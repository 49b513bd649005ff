apiVersion: v1
kind: Service
metadata: {name: beliefnet}
spec:
  clusterIP: None
  selector: {app.kubernetes.io/component: trainer}
  ports:
    - {name: grpc, port: 50051, targetPort: grpc}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: beliefnet}
spec:
  serviceName: beliefnet
  # A model has one writer. Queries scale with the replicas.
  replicas: 1
  selector:
    matchLabels: {app.kubernetes.io/component: trainer}
  template:
    metadata:
      labels: {app.kubernetes.io/component: trainer}
    spec:
      containers:
        - name: server
          args:
            - --data-dir=/data/models
            - --tls-cert=/run/secrets/beliefnet/server.pem
            - --tls-key=/run/secrets/beliefnet/server.key
            - --read-tokens=/run/secrets/beliefnet/read-token
            - --write-tokens=/run/secrets/beliefnet/write-token
            - --metrics-listen=0.0.0.0:9464
            - --public-metrics
            # A snapshot and a checkpoint come on top, within the memory limit.
            - --max-model-bytes=1GiB
          volumeMounts:
            - {name: data, mountPath: /data}
      volumes:
        - name: secrets
          secret: {secretName: beliefnet, defaultMode: 288} # 0440
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 20Gi}
