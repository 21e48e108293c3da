# What Kubernetes demands of the fields of its types, beyond what a CRD's schema
# repeats. Fields that are not listed get values by their names.
#
#   base      the least that is valid; a leaf in it is changed, never removed
#   union     fields of which only one may be set
#   values    for a field, in order of preference
#   needs     the siblings that a field needs; null for one that it excludes
#   notUnder  parents under which a field is refused
#   skip      fields that need more than a test cluster has, or that it sets
#
# MARK and REF are as in examples.yaml.

Toleration:
  base: {key: example.com/dedicated}
  values: {key: [example.com/MARK], operator: [Equal, Exists], value: &marks [MARK, old-MARK], effect: [NoExecute, NoSchedule, PreferNoSchedule]}
  needs: {tolerationSeconds: {effect: NoExecute}, operator: {value: null}, value: {operator: Equal}}
NodeSelectorTerm:
  base: {matchExpressions: [&notZone {key: topology.kubernetes.io/zone, operator: NotIn, values: [zone-c]}]}
  skip: [matchFields]
NodeSelectorRequirement:
  base: *notZone
  values: {key: [example.com/MARK], operator: [In], values: [[zone-b]]}
PreferredSchedulingTerm: &weighted {values: {weight: [37, 43]}}
WeightedPodAffinityTerm: *weighted
PodAffinity: {skip: [requiredDuringSchedulingIgnoredDuringExecution]}
PodAffinityTerm:
  values: {topologyKey: &topologies [kubernetes.io/hostname, topology.kubernetes.io/zone], matchLabelKeys: &keys [[example.com/MARK], [example.com/old-MARK]], mismatchLabelKeys: *keys}
  needs: {matchLabelKeys: &selecting {labelSelector: {matchLabels: {example.com/group: MARK}}}, mismatchLabelKeys: *selecting}
LabelSelectorRequirement:
  base: {key: example.com/group, operator: In, values: [MARK]}
  values: {key: [example.com/MARK], operator: [NotIn], values: [[old-MARK]]}
TopologySpreadConstraint:
  values: {maxSkew: [2, 3], minDomains: [2, 3], topologyKey: *topologies, whenUnsatisfiable: [ScheduleAnyway, DoNotSchedule], nodeAffinityPolicy: [Ignore, Honor], nodeTaintsPolicy: [Honor, Ignore], matchLabelKeys: *keys}
  needs: {minDomains: {whenUnsatisfiable: DoNotSchedule}, matchLabelKeys: *selecting}
ResourceRequirements:
  values: {requests: [{cpu: 130m, memory: 192Mi}, {cpu: 110m}], limits: [{cpu: "3", memory: 5Gi}, {memory: 6Gi}]}
  skip: [claims]
VolumeResourceRequirements:
  base: &storage {requests: {storage: 23Gi}}
  values: {requests: [{storage: 37Gi}], limits: [{storage: 500Gi}, {storage: 400Gi}]}
  skip: [claims]
Probe:
  base: {tcpSocket: {port: 18081}}
  union: [exec, httpGet, tcpSocket, grpc]
  notUnder: {successThreshold: "(?i)liveness|startup", terminationGracePeriodSeconds: "(?i)readiness"}
Lifecycle: {skip: [stopSignal]}
LifecycleHandler: {union: [exec, httpGet, tcpSocket, sleep]}
ExecAction: {base: {command: [/bin/true]}, values: {command: [[/bin/true, MARK]]}}
HTTPGetAction: {values: {scheme: [HTTPS, HTTP]}, skip: [protocol]}
HTTPHeader: {values: {name: [X-Example, X-Other], value: *marks}}
GRPCAction: {skip: [mode]}
SleepAction: {values: {seconds: [3, 2]}}
EnvVar:
  union: [value, valueFrom]
  values: {name: [EXAMPLE_MODE, EXAMPLE_LEVEL], value: *marks}
EnvVarSource: {union: [fieldRef, resourceFieldRef, configMapKeyRef, secretKeyRef], skip: [fileKeyRef]}
EnvFromSource:
  base: {configMapRef: {name: REF}}
  union: [configMapRef, secretRef]
  values: {prefix: [EXAMPLE_, OLD_]}
ObjectFieldSelector: {values: {fieldPath: [metadata.name, metadata.namespace]}, skip: [apiVersion]}
ResourceFieldSelector:
  base: {resource: limits.memory, containerName: MARK}
  values: {resource: [requests.memory], divisor: [1Mi, 1Ki]}
LocalObjectReference: &named {base: {name: REF}}
ConfigMapEnvSource: *named
SecretEnvSource: *named
ConfigMapKeySelector: *named
SecretKeySelector: *named
ConfigMapProjection: *named
SecretProjection: *named
Volume: &volume
  union: [hostPath, emptyDir, secret, nfs, persistentVolumeClaim, downwardAPI, configMap, projected, csi, ephemeral, image, iscsi, fc]
  skip: [awsElasticBlockStore, azureDisk, azureFile, cephfs, cinder, flexVolume, flocker, gcePersistentDisk, gitRepo, glusterfs,
         photonPersistentDisk, portworxVolume, quobyte, rbd, scaleIO, storageos, vsphereVolume]
VolumeSource: *volume
EmptyDirVolumeSource: {values: {medium: [Memory]}, skip: [mode]}
HostPathVolumeSource: {values: {type: [DirectoryOrCreate, Directory]}}
ConfigMapVolumeSource: {base: {name: REF}, values: &modes {defaultMode: [288, 256]}}
SecretVolumeSource: {base: {secretName: REF}, values: *modes}
DownwardAPIVolumeSource: {values: *modes}
ProjectedVolumeSource: {values: *modes}
KeyToPath: {values: &file {path: *marks, mode: [288, 256]}}
DownwardAPIVolumeFile:
  base: {fieldRef: {fieldPath: metadata.name}}
  union: [fieldRef, resourceFieldRef]
  values: *file
VolumeProjection: {union: [secret, downwardAPI, configMap, serviceAccountToken], skip: [clusterTrustBundle, podCertificate]}
ServiceAccountTokenProjection: {values: {path: *marks, expirationSeconds: [3700, 4300]}}
CSIVolumeSource: {values: {driver: [MARK.example.com, old-MARK.example.com], fsType: [xfs, ext4]}}
ISCSIVolumeSource:
  values: {iqn: ["iqn.2001-04.com.example:MARK", "iqn.2001-04.com.example:old"], lun: [3, 2]}
  skip: [chapAuthDiscovery, chapAuthSession, initiatorName]
FCVolumeSource: {base: {wwids: [MARK]}, skip: [targetWWNs, lun]}
ImageVolumeSource: {base: {reference: "example.com/data:1.0.0"}, values: {reference: ["example.com/data:1.1.0"]}}
PersistentVolumeClaimTemplate: {base: {spec: &claim {accessModes: [ReadWriteOnce], resources: *storage}}}
PersistentVolumeClaim: {base: {metadata: {name: MARK}, spec: *claim}, skip: [apiVersion, kind, status]}
PersistentVolumeClaimSpec:
  base: *claim
  values: {accessModes: [[ReadWriteMany]], volumeMode: [Filesystem]}
  skip: [dataSource, dataSourceRef, selector, volumeName]
VolumeMount:
  base: {name: example-data}
  union: [subPath, subPathExpr]
  values: {name: [example-cache], subPath: *marks, subPathExpr: *marks, mountPropagation: [HostToContainer, None], recursiveReadOnly: [IfPossible, Disabled]}
  needs: {recursiveReadOnly: {readOnly: true}}
  skip: [bindMountOptions]
SecurityContext: {values: {procMount: [Default]}, needs: {privileged: {allowPrivilegeEscalation: null}}}
PodSecurityContext:
  values: {fsGroupChangePolicy: [OnRootMismatch, Always], supplementalGroupsPolicy: [Strict, Merge], seLinuxChangePolicy: [Recursive]}
Capabilities: {values: {add: [[NET_BIND_SERVICE], [CHOWN]], drop: [[ALL], [NET_RAW]]}}
SeccompProfile: &profile
  values: {type: [RuntimeDefault, Unconfined]}
  skip: [localhostProfile]
AppArmorProfile: *profile
Sysctl: {values: {name: [net.ipv4.tcp_syncookies, kernel.shm_rmid_forced], value: ["1", "0"]}}
WindowsSecurityContextOptions: {skip: [hostProcess]}
Container:
  base: {name: MARK, image: "example.com/helper:1.4.2"}
  values: {name: [old-MARK], terminationMessagePolicy: [FallbackToLogsOnError, File]}
  notUnder: {lifecycle: &init "(?i)initContainer", livenessProbe: *init, readinessProbe: *init, startupProbe: *init, resizePolicy: *init}
  skip: [restartPolicy, restartPolicyRules, volumeDevices]
ContainerResizePolicy: {values: {resourceName: [cpu, memory], restartPolicy: [RestartContainer, NotRequired]}}
ContainerPort: {values: {name: &portNames [example-a, example-b], protocol: &protocols [UDP, TCP]}}
ServicePort:
  base: {name: example-a}
  values: {name: *portNames, protocol: *protocols, appProtocol: [http, https]}
  skip: [nodePort]
ServiceSpec:
  values: {type: [NodePort, LoadBalancer, ClusterIP], sessionAffinity: [ClientIP, None], ipFamilies: [[IPv4]], trafficDistribution: [PreferSameZone], loadBalancerClass: [example.com/MARK]}
  needs:
    externalTrafficPolicy: &balanced {type: LoadBalancer}
    loadBalancerIP: *balanced
    loadBalancerClass: *balanced
    loadBalancerSourceRanges: *balanced
    allocateLoadBalancerNodePorts: *balanced
    sessionAffinityConfig: {sessionAffinity: ClientIP}
  skip: [clusterIP, clusterIPs, externalName, healthCheckNodePort]
HostAlias: {base: {ip: 192.0.2.41}}
PodDNSConfig: {values: {nameservers: [[192.0.2.53], [192.0.2.54]], searches: [[MARK.example.com], [old-MARK.example.com]]}}
PodDNSConfigOption: {base: {name: ndots}, values: {name: [timeout], value: ["3", "2"]}}
PodOS: {values: {name: [linux]}}
PodSpec:
  values: {restartPolicy: [Always], hostname: *marks, subdomain: *marks, schedulerName: [default-scheduler]}
  skip: [activeDeadlineSeconds, ephemeralContainers, nodeName, overhead, preemptionPolicy, priority, readinessGates, resourceClaims,
         schedulingGates, serviceAccount]
ObjectMeta:
  notUnder: {name: '(?i)template\.metadata$'}
  skip: [namespace, generateName, finalizers, ownerReferences, managedFields, uid, resourceVersion, generation, selfLink,
         creationTimestamp, deletionTimestamp, deletionGracePeriodSeconds]
DeploymentStrategy:
  values: {type: [Recreate, RollingUpdate]}
  needs: &rolling {rollingUpdate: {type: RollingUpdate}, type: {rollingUpdate: null}}
StatefulSetUpdateStrategy: &onDelete {values: {type: [OnDelete, RollingUpdate]}, needs: *rolling}
DaemonSetUpdateStrategy: *onDelete
RollingUpdateDaemonSet: {skip: [maxSurge]}
