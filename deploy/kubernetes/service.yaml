apiVersion: v1
kind: Service
metadata:
  name: skillgate
spec:
  selector: {app: skillgate}
  ports:
    - {name: http, port: 8080, targetPort: http}
  # An answer to a question must reach the replica where its call waits. An
  # ingress bypasses this, so have it hash the Authorization header.
  sessionAffinity: ClientIP
