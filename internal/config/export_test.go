package config

// What the schema must agree with.
var (
	Levels     = levels
	Severities = severities
)

// FileKeys returns the names of the settings at the top of a file, and in an override.
func FileKeys() (top, inOverride []string) {
	for _, k := range keys {
		if k.sources&topOfFile != 0 {
			top = append(top, k.name)
		}
		if k.sources&override != 0 {
			inOverride = append(inOverride, k.name)
		}
	}
	return top, inOverride
}
