package wire

import (
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"

	"github.com/petri-run/petri/api"
)

// maxSlots bounds what one executor can claim to have.
const maxSlots = 1 << 14

// Presence is an executor's heartbeat.
type Presence struct {
	Executor uuid.UUID `json:"executor"`
	// Runtimes gives the version of each language on offer.
	Runtimes map[api.Language]string `json:"runtimes"`
	// Slots is how many tasks of one language each lane takes at once.
	Slots map[api.Lane]int `json:"slots"`
	// Parked counts each language's bulk tasks that wait on the network, and have given up their slots.
	Parked map[api.Language]int `json:"parked,omitempty"`
	// ParkingShare is how many of those one tenant may have, so that others still find memory.
	ParkingShare int `json:"parking_share"`
	// Holding lists the tasks that the executor has pulled and not yet reported.
	Holding []uuid.UUID `json:"holding"`
	// Starved lists the queues that it has long been pulling from in vain.
	Starved []Queue `json:"starved"`
	// Leaving says that it takes no more work.
	Leaving bool `json:"leaving"`
}

// Encode returns the heartbeat as a message.
func (p *Presence) Encode() []byte {
	body, _ := json.Marshal(p) // plain data always has a JSON form
	return append([]byte{Version}, body...)
}

// DecodePresence reads a message.
func DecodePresence(message []byte) (*Presence, error) {
	if len(message) == 0 || message[0] != Version {
		return nil, errors.New("decode presence: the executor speaks another version of the protocol")
	}
	var p Presence
	if err := json.Unmarshal(message[1:], &p); err != nil {
		return nil, fmt.Errorf("decode presence: %w", err)
	}
	for lane, slots := range p.Slots {
		p.Slots[lane] = max(0, min(slots, maxSlots))
	}
	for language, parked := range p.Parked {
		p.Parked[language] = max(0, min(parked, maxSlots))
	}
	p.ParkingShare = max(0, min(p.ParkingShare, maxSlots))
	return &p, nil
}
