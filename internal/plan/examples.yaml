# Kubernetes types that authors embed, by the names of their Go types.
#
#   signature  properties that a schema must have to be this type; with none, it must be opaque
#   named      what the field must be called, where shape is not enough
#   opaque     names that mean this type when the schema has no properties; statefulSet.spec counts as statefulSetSpec
#   inList     whether those are the names of lists
#   examples   values that Kubernetes accepts and that leave pods schedulable.
#              In a list the second is added to the first, and the third is the
#              first with a changed value.
#
# MARK becomes the field's marker; REF, the name of something that is not there.

Toleration:
  signature: [key, operator, effect]
  opaque: (?i)tolerations$
  inList: true
  examples:
    - &tolerated {key: example.com/dedicated, operator: Equal, value: MARK, effect: NoExecute, tolerationSeconds: 347}
    - &alsoTolerated {key: example.com/dedicated, operator: Exists, effect: NoSchedule} # a merge by key loses one of the two
    - {key: example.com/dedicated, operator: Equal, value: old-MARK, effect: NoExecute}
NodeSelector:
  signature: [nodeSelectorTerms]
  examples:
    - &inPool
      nodeSelectorTerms: [{matchExpressions: [{key: example.com/pool, operator: In, values: [general, MARK]}]}]
    - nodeSelectorTerms: [{matchExpressions: [{key: example.com/disk, operator: Exists}]}]
NodeAffinity:
  signature: [requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms]
  opaque: (?i)nodeAffinity$
  examples:
    - &needPool {requiredDuringSchedulingIgnoredDuringExecution: *inPool}
    - &preferDisk
      preferredDuringSchedulingIgnoredDuringExecution:
        - {weight: 37, preference: {matchExpressions: [{key: example.com/disk, operator: In, values: [ssd]}]}}
PodAffinity:
  signature: &podTerms [requiredDuringSchedulingIgnoredDuringExecution, preferredDuringSchedulingIgnoredDuringExecution]
  examples: &podAffinities
    - &byHost
      preferredDuringSchedulingIgnoredDuringExecution:
        - weight: 43
          podAffinityTerm: {topologyKey: kubernetes.io/hostname, labelSelector: &marked {matchLabels: {example.com/group: MARK}}}
    - &byZone
      preferredDuringSchedulingIgnoredDuringExecution:
        - {weight: 61, podAffinityTerm: {topologyKey: topology.kubernetes.io/zone, labelSelector: *marked}}
PodAntiAffinity:
  signature: *podTerms
  named: (?i)anti
  examples: *podAffinities
Affinity:
  signature: [nodeAffinity]
  opaque: ^affinity$
  examples:
    - {nodeAffinity: *needPool}
    - {nodeAffinity: *preferDisk, podAntiAffinity: *byHost}
    - {podAffinity: *byZone}
TopologySpreadConstraint:
  signature: [maxSkew, topologyKey, whenUnsatisfiable]
  opaque: (?i)topologySpreadConstraints$
  inList: true
  examples:
    - {maxSkew: 2, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: ScheduleAnyway, labelSelector: *marked}
    - {maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: ScheduleAnyway, labelSelector: *marked}
    - {maxSkew: 3, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: ScheduleAnyway, labelSelector: *marked}
ResourceRequirements:
  signature: [limits, requests]
  opaque: ^resources$
  examples:
    - {requests: {cpu: 130m, memory: 192Mi}, limits: {cpu: 730m, memory: 704Mi}}
    - {requests: {cpu: 110m, memory: 160Mi}, limits: {cpu: 610m, memory: 576Mi}}
    - {requests: {cpu: 130m, memory: 192Mi}}
Probe:
  signature: [exec, httpGet, periodSeconds]
  opaque: (liveness|readiness|startup)Probe$
  examples:
    - {httpGet: {path: /MARK, port: 18081}, initialDelaySeconds: 17, periodSeconds: 23, timeoutSeconds: 7, failureThreshold: 6}
    - {httpGet: {path: /MARK, port: 18081}, periodSeconds: 29}
    - {exec: {command: [/bin/true, MARK]}, periodSeconds: 23}
Lifecycle:
  signature: [postStart, preStop]
  examples:
    - {preStop: {exec: {command: [/bin/true, MARK]}}}
    - {postStart: {exec: {command: [/bin/true, old-MARK]}}}
EnvVar:
  signature: [name, value, valueFrom]
  opaque: ^env$
  inList: true
  examples:
    - {name: EXAMPLE_MODE, value: MARK}
    - {name: EXAMPLE_NODE, valueFrom: {fieldRef: {apiVersion: v1, fieldPath: spec.nodeName}}}
    - {name: EXAMPLE_MODE, value: old-MARK}
EnvFromSource:
  signature: [configMapRef, secretRef, prefix]
  examples:
    - {prefix: EXAMPLE_, configMapRef: {name: REF, optional: true}}
    - {secretRef: {name: REF, optional: true}}
    - {prefix: OLD_, configMapRef: {name: REF, optional: true}}
VolumeSource:
  signature: [emptyDir, persistentVolumeClaim]
  examples:
    - {emptyDir: {sizeLimit: 96Mi}}
    - {configMap: {name: REF, optional: true}}
Volume:
  signature: [name, emptyDir, secret]
  opaque: ^volumes$
  inList: true
  examples:
    - {name: MARK, emptyDir: {sizeLimit: 96Mi}}
    - {name: more-MARK, configMap: {name: REF, optional: true}}
    - {name: MARK, emptyDir: {medium: Memory}}
VolumeMount:
  signature: [name, mountPath, subPath]
  examples:
    - {name: example-data, mountPath: /mnt/MARK}
    - {name: example-cache, mountPath: /mnt/more-MARK, readOnly: true}
    - {name: example-data, mountPath: /mnt/MARK, subPath: old}
EmptyDirVolumeSource:
  signature: [medium, sizeLimit]
  examples: [{sizeLimit: 3Gi}, {sizeLimit: 96Mi, medium: Memory}]
SecretVolumeSource:
  signature: [secretName, items, defaultMode]
  examples: [{secretName: REF, optional: true}, {secretName: REF, optional: true, defaultMode: 288}]
ConfigMapVolumeSource:
  signature: [name, items, defaultMode]
  examples: [{name: REF, optional: true}, {name: REF, optional: true, defaultMode: 288}]
SecurityContext:
  signature: [runAsUser, capabilities]
  opaque: (?i)containerSecurityContext$
  examples:
    - {runAsUser: 1357, allowPrivilegeEscalation: true, readOnlyRootFilesystem: true}
    - {runAsUser: 1468, runAsNonRoot: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
PodSecurityContext:
  signature: [runAsUser, fsGroup, supplementalGroups]
  opaque: (?i)podSecurityContext$
  examples:
    - {runAsUser: 1579, fsGroup: 2468}
    - {runAsUser: 1681, runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
Container:
  signature: [name, image, command, ports, volumeMounts, workingDir]
  opaque: ^(initContainers|containers|sidecars)$
  inList: true
  examples:
    - {name: MARK, image: "example.com/helper:1.4.2", args: [--mode=MARK]}
    - {name: more-MARK, image: "example.com/agent:2.0.1", env: [{name: EXAMPLE_MODE, value: MARK}]}
    - {name: MARK, image: "example.com/helper:1.3.9"}
ContainerPort:
  signature: [containerPort, hostPort]
  examples:
    - {name: example-a, containerPort: 18431, protocol: TCP}
    - {name: example-b, containerPort: 18432, protocol: TCP}
    - {name: example-a, containerPort: 18433, protocol: TCP}
ServicePort:
  signature: [port, targetPort, protocol]
  examples:
    - {name: example-a, port: 18541, targetPort: 18431, protocol: TCP}
    - {name: example-b, port: 18542, protocol: TCP}
    - {name: example-a, port: 18543, targetPort: 18431, protocol: TCP}
ServiceSpec:
  signature: [type, sessionAffinity, externalTrafficPolicy, publishNotReadyAddresses]
  examples:
    - {type: NodePort}
    - {type: ClusterIP, sessionAffinity: ClientIP, publishNotReadyAddresses: true}
    - {type: LoadBalancer, loadBalancerSourceRanges: [192.0.2.0/24]}
PersistentVolumeClaimSpec:
  signature: [accessModes, resources, storageClassName]
  examples: # from the second to the first only raises the request
    - &larger {accessModes: [ReadWriteOnce], resources: {requests: {storage: 37Gi}}}
    - &smaller {accessModes: [ReadWriteOnce], resources: {requests: {storage: 23Gi}}}
    - &faster {accessModes: [ReadWriteOnce], resources: {requests: {storage: 37Gi}}, storageClassName: fast}
PersistentVolumeClaim:
  signature: [spec.accessModes, spec.resources]
  examples:
    - {metadata: {name: MARK}, spec: *larger}
    - {metadata: {name: more-MARK}, spec: *faster}
    - {metadata: {name: MARK}, spec: *smaller}
LocalObjectReference:
  signature: [name]
  named: (?i)(secret|configmap|ref|reference)s?$
  examples: [{name: REF}, {name: more-REF}, {name: old-REF}]
SecretKeySelector:
  signature: [name, key, optional]
  examples: [{name: REF, key: MARK}, {name: more-REF, key: MARK}, {name: REF, key: old-MARK}]
LabelSelector:
  signature: [matchLabels, matchExpressions]
  examples:
    - *marked
    - {matchExpressions: [{key: example.com/group, operator: NotIn, values: [MARK]}]}
ObjectMeta:
  signature: [labels, annotations]
  named: (?i)meta(data)?$
  examples:
    - &meta {labels: {example.com/MARK: MARK}, annotations: {example.com/MARK: MARK}}
    - {labels: {example.com/MARK: old-MARK}, annotations: {example.com/MARK: old-MARK, example.com/more-MARK: MARK}}
HostAlias:
  signature: [ip, hostnames]
  examples:
    - {ip: 192.0.2.41, hostnames: [MARK.example.com]}
    - {ip: 192.0.2.42, hostnames: [more-MARK.example.com]}
    - {ip: 192.0.2.41, hostnames: [old-MARK.example.com]}
PodDNSConfig:
  signature: [nameservers, searches]
  examples:
    - {searches: [MARK.example.com], options: [{name: ndots, value: "3"}]}
    - {nameservers: [192.0.2.53]}
PodSpec:
  signature: [containers, nodeSelector, restartPolicy]
  examples:
    - &pod {terminationGracePeriodSeconds: 47, automountServiceAccountToken: true, nodeSelector: {example.com/pool: general}}
    - &otherPod {terminationGracePeriodSeconds: 53, tolerations: [{key: example.com/spot, operator: Exists}]}
PodTemplateSpec:
  signature: [spec.containers]
  examples: [{metadata: *meta, spec: *pod}, {spec: *otherPod}]
StatefulSetSpec:
  opaque: (?i)statefulSetSpec$
  examples: &overrides
    - {template: {metadata: *meta, spec: {tolerations: [*tolerated]}}}
    - {template: {metadata: *meta, spec: {tolerations: [*tolerated, *alsoTolerated]}}}
DeploymentSpec:
  opaque: (?i)deploymentSpec$
  examples: *overrides
DeploymentStrategy:
  signature: [type, rollingUpdate.maxSurge]
  examples: [{type: RollingUpdate, rollingUpdate: {maxSurge: 2, maxUnavailable: 1}}, {type: Recreate, rollingUpdate: null}]
StatefulSetUpdateStrategy:
  signature: [type, rollingUpdate.partition]
  examples: [{type: OnDelete, rollingUpdate: null}, {type: RollingUpdate, rollingUpdate: {partition: 1}}]
DaemonSetUpdateStrategy:
  signature: [type, rollingUpdate.maxUnavailable]
  named: (?i)updateStrategy$
  examples: [{type: RollingUpdate, rollingUpdate: {maxUnavailable: 2}}, {type: RollingUpdate, rollingUpdate: {maxUnavailable: 3}}]
IngressTLS:
  signature: [hosts, secretName]
  examples:
    - {hosts: [MARK.example.com], secretName: REF}
    - {hosts: [more-MARK.example.com], secretName: more-REF}
    - {hosts: [MARK.example.com], secretName: old-REF}
