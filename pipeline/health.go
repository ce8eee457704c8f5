package pipeline

// Health is how the controller and its gateways were doing when a cluster was read.
type Health struct {
	Controllers []Replica `json:"controllers"`
	Gateways    []Replica `json:"gateways"`
}

// A Replica is a pod of the controller's, or a gateway.
type Replica struct {
	// Name is NAMESPACE/NAME, or the address of a gateway that is no pod.
	Name      string    `json:"name"`
	Condition Condition `json:"condition"`
	// State says that in words, which quote nothing.
	State string `json:"state"`
}

// A Condition is the state of a replica in one word.
type Condition string

// The conditions.
const (
	Healthy   Condition = "healthy"
	Unhealthy Condition = "unhealthy"
	NotKnown  Condition = "unknown"
)

// Renamed gives the replicas other names. It may be called on nil.
func (h *Health) Renamed(rename func(string) string) *Health {
	if h == nil {
		return nil
	}
	each := func(replicas []Replica) []Replica {
		renamed := []Replica{}
		for _, replica := range replicas {
			replica.Name = rename(replica.Name)
			renamed = append(renamed, replica)
		}
		return renamed
	}
	return &Health{each(h.Controllers), each(h.Gateways)}
}
