package hosts

import (
	"encoding/json"
	"fmt"
)

// Made-up skills and tools, of the size that real ones have.

var (
	subjects = []string{"invoice", "shipment", "warehouse", "ticket", "campaign", "dashboard", "cluster", "contract", "payroll", "survey"}
	actions  = []string{"archive", "approve", "compare", "export", "forecast", "inspect", "merge", "reconcile", "schedule", "validate"}
)

func madeUpSkill(i int) (name, description string) {
	subject, action := subjects[i%len(subjects)], actions[i/len(subjects)]
	return action + "-" + subject, fmt.Sprintf(
		"Explains how to %[1]s a %[2]s the way the operations team does, with the checks to make first and the people to inform. "+
			"Use when the user wants to %[1]s a %[2]s, or asks why an earlier attempt was rejected.", action, subject)
}

func madeUpTools(n int) string {
	var tools []fields
	for i := range n {
		subject, action := subjects[i%len(subjects)], actions[i/len(subjects)]
		property := func(kind, description string) fields { return fields{"type": kind, "description": description} }
		tools = append(tools, fields{
			"name": action + "_" + subject,
			"description": fmt.Sprintf("Asks the back office to %s one %s and returns its new state, with any warnings that were raised on the way.",
				action, subject),
			"inputSchema": fields{"type": "object", "required": []string{"id"}, "properties": fields{
				"id":      property("string", "The identifier of the "+subject+", as the list shows it"),
				"comment": property("string", "A remark to keep in its history"),
				"preview": property("boolean", "Report what would happen, and change nothing"),
			}},
		})
	}
	text, _ := json.Marshal(fields{"tools": tools})
	return string(text)
}
