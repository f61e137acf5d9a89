package manifest

import "cmp"

// A Workload is an object that runs Pods, or a deployment in a ClusterServiceVersion.
type Workload struct {
	Position
	Kind, Name, Namespace string
	ServiceAccount        string // "" for the namespace's default
	Containers            []Container
}

// A Container is a container or init container.
type Container struct {
	Position
	Name, Image   string
	Command, Args []string
}

func (f *file) readWorkload(kind string, object, meta, pod node) {
	containers := append(each(pod.get("containers"), readContainer), each(pod.get("initContainers"), readContainer)...)
	f.Workloads = append(f.Workloads, &Workload{
		Position: object.position(), Kind: kind, Name: meta.get("name").text(), Namespace: meta.get("namespace").text(),
		ServiceAccount: cmp.Or(pod.get("serviceAccountName").text(), pod.get("serviceAccount").text()), Containers: containers,
	})
}

// readContainer takes arguments literally: programs have templates of their own.
func readContainer(n node) Container {
	return Container{n.position(), n.get("name").text(), n.get("image").literal(), each(n.get("command"), node.literal), each(n.get("args"), node.literal)}
}

func (f *file) readClusterServiceVersion(object node) {
	install := object.get("spec", "install", "spec")
	for _, key := range []string{"clusterPermissions", "permissions"} {
		for _, n := range install.get(key).items() {
			f.Roles = append(f.Roles, &Role{
				Position: n.position(), Name: object.get("metadata", "name").text(), Cluster: key == "clusterPermissions",
				Rules: each(n.get("rules"), readRule), ServiceAccount: cmp.Or(n.get("serviceAccountName").text(), "default"),
			})
		}
	}
	for _, n := range install.get("deployments").items() {
		f.readWorkload("Deployment", n, n, n.get("spec", "template", "spec"))
	}
}
