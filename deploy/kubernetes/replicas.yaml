apiVersion: v1
kind: Service
metadata: {name: beliefnet-queries}
spec:
  selector: {app.kubernetes.io/component: replica}
  ports:
    - {name: grpc, port: 50051, targetPort: grpc}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: beliefnet-replica}
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/component: replica}
  template:
    metadata:
      labels: {app.kubernetes.io/component: replica}
    spec:
      containers:
        - name: server
          args:
            - --follow=beliefnet:50051
            - --follow-tls-ca=/run/secrets/beliefnet/ca.pem
            - --follow-token-file=/run/secrets/beliefnet/read-token
            - --tls-cert=/run/secrets/beliefnet/server.pem
            - --tls-key=/run/secrets/beliefnet/server.key
            - --read-tokens=/run/secrets/beliefnet/read-token
            - --metrics-listen=0.0.0.0:9464
            - --public-metrics
          # A Service sends connections to a pod for a moment after its shutdown has begun, and the
          # server refuses calls from SIGTERM on.
          lifecycle:
            preStop: {exec: {command: [sleep, "5"]}}
      volumes:
        - name: secrets
          secret:
            secretName: beliefnet
            defaultMode: 288 # 0440
            # A replica never holds the write token.
            items:
              - {key: ca.pem, path: ca.pem}
              - {key: server.pem, path: server.pem}
              - {key: server.key, path: server.key}
              - {key: read-token, path: read-token}
