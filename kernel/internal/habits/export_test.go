package habits

// Spelling is one name of the table.
type Spelling struct{ Kind, Name, Rest, Go string }

func Spellings() (all []Spelling) {
	for _, s := range spellings() {
		for _, name := range s.names {
			all = append(all, Spelling{s.kind, name, s.rest, s.inGo})
		}
	}
	return all
}
