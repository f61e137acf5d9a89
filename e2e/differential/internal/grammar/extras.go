package grammar

// An extra is a statement to add to a core, or two that go into different gaps in their order.
//
// In its text, OBJ is the object at hand and PTR a pointer to it, TYPE is its type and VALUE a string in it
// that cores change. EXIT leaves the block. e has the fields of an env.Env.
type extra struct {
	first, second string
	declares      string // at the top level
	holds         bool   // second releases what first acquires
	onlyAfter     bool   // the write
	oncePerCall   bool   // so not in a loop
}

// changes marks a statement that changes the object.
const changes = "CHANGES "

func (e extra) clashesWith(other extra) bool {
	return e.first == other.first || e.declares != "" && e.declares == other.declares
}

// benign extras are the ordinary surroundings of a defect.
var benign = []extra{
	{first: `log.Printf("at %s", OBJ.Name)`},
	{first: `klog.V(2).InfoS("working", "name", OBJ.Name)`},
	{first: `e.Log.Info("working", "value", VALUE)`},
	{first: `slog.Info("working")`},
	{first: `fmt.Println("at", OBJ.Name)`},
	{first: "// A remark on the next step."},
	{first: "/* A remark\nof two lines. */"},
	{first: `log.Print("step") // A remark at the end of a line.`},
	{first: "if OBJ.Labels[\"hold\"] == \"true\" {\nEXIT\n}"},
	{first: "if e.Skip {\nlog.Print(\"skipped\")\nEXIT\n}"},
	{first: "e.Count++", onlyAfter: true},
	{first: `e.Events.Eventf(PTR, "Normal", "Written", "now %s", VALUE)`, onlyAfter: true},
}

const mutex = "var mu_N sync.Mutex"

// hazards come in families, each as likely as the next.
var hazards = [][]extra{
	{
		{first: "mu_N.Lock()", second: "mu_N.Unlock()", holds: true, declares: mutex},
		{first: "rw_N.RLock()", second: "rw_N.RUnlock()", holds: true, declares: "var rw_N sync.RWMutex"},
		{first: "mu_N.Lock()\ndefer mu_N.Unlock()", oncePerCall: true, declares: mutex},
		{first: "mu_N.Lock()\n" + changes + "OBJ.Labels[\"locked\"] = \"true\"\nmu_N.Unlock()", declares: mutex},
	},
	{
		{first: "e.Slots <- struct{}{}", second: "<-e.Slots", holds: true},
		{first: "wg_N.Add(1)", second: "wg_N.Done()", holds: true, declares: "var wg_N sync.WaitGroup"},
		{first: "_, cancel := context.WithTimeout(ctx, time.Minute)", second: "cancel()", holds: true},
		{
			first: "enter_N()", second: "leave_N()", holds: true,
			declares: "var gate_N sync.RWMutex\n\nfunc enter_N() { gate_N.RLock() }\n\nfunc leave_N() { gate_N.RUnlock() }",
		},
	},
	{
		{first: "e.Done <- OBJ.Name"},
		{first: "<-e.Tokens"},
		{first: "select {\ncase e.Done <- \"tick\":\ndefault:\n}"},
		{first: "e.Count++"},
		{first: "env.Total += 2"},
		{first: "defer func() { e.Count++ }()"},
		{first: `defer fmt.Fprintln(e.Out, "deferred", VALUE)`},
		{first: `defer func() { fmt.Fprintln(e.Out, "finally", VALUE, OBJ.Labels) }()`},
	},
	{
		{first: `fmt.Fprintf(e.Out, "row %s,%s\n", OBJ.Name, VALUE)`},
		{first: `fmt.Fprintln(e.Out, "version", OBJ.ResourceVersion)`},
		{first: `io.WriteString(e.Out, "progress\n")`},
		{first: "var answer string\nfmt.Fscanln(e.In, &answer)\nif answer != \"y\" {\nEXIT\n}"},
		{first: `e.Events.Event(PTR, "Normal", "Seen", VALUE)`},
	},
	{
		{first: changes + `OBJ.Labels["ticket"] = e.Tickets.GetTicket()`},
		{first: `log.Print(e.Tickets.GetTicket())`},
		{first: "if e.Tickets.GetTicket() == \"\" {\nEXIT\n}"},
		{first: "env.Audit()"},
		{first: "tally_N()", declares: "func tally_N() { env.Total++ }"},
		{first: `log.Print(getName_N(PTR))`, declares: "func getName_N(obj *TYPE) string {\nenv.Total++\nreturn obj.Name\n}"},
		{first: changes + "stamp_N(PTR)", declares: "func stamp_N(obj *TYPE) { obj.Labels[\"stamped\"] = \"true\" }"},
	},
}

// aliases take a way into the object, or a value from it, and use that later.
func aliases(kind string) []extra {
	return append([]extra{
		{first: "tags := OBJ.Labels", second: changes + `tags["alias"] = "true"`},
		{first: "notes := OBJ.GetAnnotations()", second: changes + `notes["alias"] = "true"`},
		{first: "shown := OBJ.Labels", second: `fmt.Fprintln(e.Out, "labels", shown)`},
		{first: "same := PTR", second: changes + `same.Labels["same"] = "true"`},
		{first: "kept := PTR", second: `fmt.Fprintln(e.Out, "kept", kept.ResourceVersion, kept.Labels)`},
		{first: "header := &OBJ.ObjectMeta", second: changes + `header.GenerateName = "alias-"`},
		{first: "owners := OBJ.OwnerReferences", second: changes + `owners[0].Name = "alias"`},
		{first: `mark := func() { OBJ.GenerateName = "closure-" }`, second: changes + "mark()"},
		{first: "was := VALUE", second: changes + `OBJ.Labels["was"] = was`},
		{first: changes + `delete(OBJ.Annotations, "pending")`, second: changes + `OBJ.Annotations["done"] = "true"`},
	}, kinds[kind].aliases...)
}

var kinds = map[string]struct {
	goType, value string
	aliases       []extra
}{
	"Widget": {"api.Widget", ".Spec.Image", []extra{
		{first: "spec := &OBJ.Spec", second: changes + `spec.Node = "alias"`},
		{first: "state := &OBJ.Status", second: changes + `state.Phase = "Aliased"`},
	}},
	"Pod": {"corev1.Pod", ".Spec.Containers[0].Image", []extra{
		{first: "spec := &OBJ.Spec", second: changes + `spec.Hostname = "alias"`},
		{first: "container := &OBJ.Spec.Containers[0]", second: changes + `container.WorkingDir = "/alias"`},
		{first: "containers := OBJ.Spec.Containers", second: changes + `containers[0].TTY = true`},
	}},
	"Node": {"corev1.Node", ".Spec.PodCIDR", []extra{
		{first: "spec := &OBJ.Spec", second: changes + "spec.Unschedulable = true"},
	}},
	"ConfigMap": {"corev1.ConfigMap", `.Data["mode"]`, []extra{
		{first: "data := OBJ.Data", second: `fmt.Fprintln(e.Out, "data", data)`},
	}},
}
