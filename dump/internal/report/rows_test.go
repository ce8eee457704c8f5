package report

import (
	"strings"
	"testing"
)

func TestRowsHoldOnlyWhatDiffers(t *testing.T) {
	type row = map[string]any
	list := rows[row]{
		{"name": "a", "ports": []int{80, 443}, "ready": true},
		{"name": `b":\`, "ports": []int{80, 8443}, "ready": true},
		{"name": "other shape"},
		{"name": `b":\`, "ports": []int{80, 8443}, "ready": nil},
		{"name": "other shape"},
		{"10": "x", "9": "y"},
		{"10": "z", "9": "y"},
	}
	want := `[{"name":"a","ports":[80,443],"ready":true},[1,0,"b\":\\",1,8443],{"name":"other shape"},[2,3,null],[2],` +
		`{"10":"x","9":"y"},{"10":"z","9":"y"}]`
	var got strings.Builder
	if err := writeBetween(&got, "", list, ""); err != nil || got.String() != want {
		t.Errorf("got  %s, %v\nwant %s", &got, err, want)
	}
}
