apiVersion: kubernetes.dask.org/v1
kind: DaskCluster
metadata:
  name: daskbio
spec:
  scheduler:
    spec:
      automountServiceAccountToken: false
      securityContext: &security
        runAsNonRoot: true
        runAsUser: 1000
        fsGroup: 1000
      containers:
        - name: scheduler
          image: &image daskbio:latest # Your registry's name for the image.
          args: [tls.sh, scheduler, $(POD_IP)]
          env: &environment
            - name: POD_IP
              valueFrom:
                fieldRef:
                  fieldPath: status.podIP
          ports:
            - name: tcp-comm
              containerPort: 8786
              protocol: TCP
          readinessProbe:
            tcpSocket:
              port: tcp-comm
          volumeMounts: &mounts
            - name: tls
              mountPath: /tls
              readOnly: true
      volumes: &volumes
        - name: tls
          secret:
            secretName: daskbio-tls
            defaultMode: 288 # Octal 440.
    service:
      type: ClusterIP
      selector:
        dask.org/cluster-name: daskbio
        dask.org/component: scheduler
      ports:
        - name: tcp-comm
          protocol: TCP
          port: 8786
          targetPort: tcp-comm
  worker:
    replicas: 2
    spec:
      automountServiceAccountToken: false
      securityContext: *security
      containers:
        - name: worker
          image: *image
          args:
            - tls.sh
            - worker
            - tls://daskbio-scheduler:8786
            - $(POD_IP)
            - --name=$(DASK_WORKER_NAME)
            - --nthreads=4
            - --memory-limit=8GiB
          env: *environment
          envFrom:
            - secretRef:
                name: daskbio-s3
                optional: true
          resources:
            requests: &size
              cpu: "4"
              memory: 8Gi
            limits: *size
          volumeMounts: *mounts
      volumes: *volumes
