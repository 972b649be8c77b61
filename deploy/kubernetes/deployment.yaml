apiVersion: apps/v1
kind: Deployment
metadata:
  name: skillgate
spec:
  replicas: 2
  selector:
    matchLabels: {app: skillgate}
  template:
    metadata:
      labels: {app: skillgate}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false # or the servers would inherit the cluster's addresses
      terminationGracePeriodSeconds: 40 # the pause below, 25 s for calls, and the servers' stop
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app: skillgate}
      containers:
        - name: skillgate
          image: skillgate
          ports:
            - {name: http, containerPort: 8080}
          envFrom:
            # The values of the ${VARIABLES} in config.json.
            - secretRef: {name: skillgate-credentials, optional: true}
          volumeMounts:
            - {name: settings, mountPath: /etc/skillgate, readOnly: true}
            - {name: home, mountPath: /home/node}
            - {name: tmp, mountPath: /tmp}
          readinessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 20
            timeoutSeconds: 5
          lifecycle:
            preStop:
              # It goes on listening until the Service has stopped sending to it.
              exec: {command: [sleep, "5"]}
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {memory: 2Gi} # stdio servers count too
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
      volumes:
        - name: settings
          projected:
            sources:
              - configMap: {name: skillgate}
              - secret: {name: skillgate-tokens}
        # Caches, remembered approvals and the record of use, all lost with the pod.
        - {name: home, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: skillgate
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: skillgate}
