package api

// Scope is a part of the API that a key may use.
type Scope string

// The scopes of a key.
const (
	// ScopeRead reads all that the tenant has.
	ScopeRead Scope = "read"
	// ScopeSubmit runs, cancels and replays items, and reads a batch whose id it knows.
	ScopeSubmit Scope = "submit"
	// ScopeScripts reads, pushes and archives scripts, and makes releases.
	ScopeScripts Scope = "scripts"
)

// Scopes lists every scope.
func Scopes() []Scope { return []Scope{ScopeRead, ScopeSubmit, ScopeScripts} }

// TenantSettings are what an operator allows a tenant.
type TenantSettings struct {
	// Ceilings are the highest limits that its scripts can have. No field is zero.
	Ceilings Limits `json:"ceilings"`
	// MaxConcurrency bounds the slots that it uses in each lane; 0 means no limit.
	MaxConcurrency int `json:"max_concurrency"`
	// MaxBacklog bounds its unfinished items in each lane; 0 means no limit.
	MaxBacklog int64 `json:"max_backlog"`
	// MonthlyCodeMS bounds its code_ms in a calendar month, in UTC; 0 means no limit.
	MonthlyCodeMS int64 `json:"monthly_code_ms"`
	// AllowHosts lists what its scripts may fetch from, as HOST or HOST:PORT.
	AllowHosts []string `json:"allow_hosts"`
}

// Account is what a key can learn about itself and its tenant.
type Account struct {
	Tenant string `json:"tenant"`
	TenantSettings
	// MonthCodeMS is what the tenant has used of MonthlyCodeMS.
	MonthCodeMS float64 `json:"month_code_ms"`
	Key         string  `json:"key"`
	Scopes      []Scope `json:"scopes"`
}
