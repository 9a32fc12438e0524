package api

// Runtime is a language that live executors offer.
type Runtime struct {
	Language Language `json:"language"`
	// Versions has more than one entry while executors are being upgraded.
	Versions  []string `json:"versions"`
	Executors int      `json:"executors"`
	Slots     int      `json:"slots"`
}

// RuntimeList holds the languages on offer, lightest first.
type RuntimeList struct {
	Runtimes []Runtime `json:"runtimes"`
	// Executors counts the live executors.
	Executors int `json:"executors"`
}
