package api_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/petri-run/petri/api"
)

func TestUsageCSVHoldsNoFormula(t *testing.T) {
	var text strings.Builder
	require.NoError(t, api.WriteUsageCSV(&text, api.Usage{Tenant: "@acme", Days: []api.UsageDay{
		{Day: "2030-01-31", Script: `=A1,"x"`, UsageTotals: api.UsageTotals{CodeMS: 1e7 + 0.001, Items: 3, Succeeded: 2, Failed: 1}},
		{Day: "2030-01-31"},
	}}))
	require.Equal(t, `tenant,day,script,items,succeeded,failed,automation.code_ms
'@acme,2030-01-31,"'=A1,""x""",3,2,1,10000000.001
'@acme,2030-01-31,,0,0,0,0.000
`, text.String())
}
