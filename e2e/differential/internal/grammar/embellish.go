package grammar

import (
	"regexp"
	"slices"
	"strings"
)

// embellish adds statements to the gaps. A third of the programs get only those that should not cost them their fix.
func (d *draft) embellish(dice dice) {
	var extras []extra
	if dice.IntN(2) == 0 {
		extras = append(extras, pick(dice, benign))
	}
	if dice.IntN(3) == 0 {
		extras = append(extras, pick(dice, benign), pick(dice, benign))
	} else {
		// Mostly one hazard: a fix that is refused for one would hide what it does with the other.
		extras = append(extras, d.hazard(dice))
		if dice.IntN(4) == 0 {
			extras = append(extras, d.hazard(dice))
		}
	}
	var seen []extra
	for _, e := range extras {
		if !slices.ContainsFunc(seen, e.clashesWith) {
			seen = append(seen, e)
			d.add(dice, e)
		}
	}
	if dice.IntN(8) == 0 {
		d.addGoto(dice)
	}
}

func (d *draft) hazard(dice dice) extra {
	if dice.IntN(5) < 2 {
		return pick(dice, aliases(d.kind))
	}
	return pick(dice, pick(dice, hazards))
}

// add does nothing if the extra fits no gap.
func (d *draft) add(dice dice, e extra) {
	var places [][2]gap
	gaps := d.gaps()
	for i, first := range gaps {
		if !e.fits(e.first, first) {
			continue
		}
		if e.second == "" {
			places = append(places, [2]gap{first})
			continue
		}
		for _, second := range gaps[i+1:] {
			inScope := second.block == first.block || !e.holds && second.block.within(first.block)
			if inScope && e.fits(e.second, second) {
				places = append(places, [2]gap{first, second})
			}
		}
	}
	if len(places) == 0 {
		return
	}
	if near := slices.DeleteFunc(slices.Clone(places), d.avoidsRequests); len(near) > 0 && !e.onlyAfter && dice.IntN(4) > 0 {
		places = near
	}
	place := pick(dice, places)
	first, second := e.first, e.second
	if e.holds {
		first, second = first+"\n"+holdMark+e.second, freeMark+e.second+"\n"+second
	}
	if second != "" {
		d.insert(place[1].line, d.expand(second, place[1]))
	}
	d.insert(place[0].line, d.expand(first, place[0]))
	if e.declares != "" {
		d.insert(len(d.lines), "\n"+d.expand(e.declares, gap{block: &block{}}))
	}
}

// request matches the lines that a fix is most likely to wrap or to add to.
var request = regexp.MustCompile(`\.(Update|UpdateStatus|Patch|CreateOr\w+|DecodeRaw|Unmarshal)\(|retry\.`)

// avoidsRequests reports whether no request lies between two gaps, or between a single one and the next.
func (d *draft) avoidsRequests(place [2]gap) bool {
	lines := d.lines[place[0].line+1:]
	if place[1].block != nil {
		lines = d.lines[place[0].line:place[1].line]
	} else if next := slices.IndexFunc(lines, isGap); next >= 0 {
		lines = lines[:next]
	}
	return !slices.ContainsFunc(lines, request.MatchString)
}

func (e extra) fits(statement string, g gap) bool {
	has := func(word string) bool { return strings.Contains(statement, word) }
	switch {
	case e.onlyAfter && !g.isAfter,
		(has("OBJ") || has("PTR") || has("VALUE")) && g.object == "",
		has(changes) && !g.mayChange,
		has("EXIT") && g.block.exit == "",
		e.oncePerCall && g.block.loop() != nil:
		return false
	}
	return true
}

func (d *draft) expand(statement string, g gap) string {
	object := strings.TrimPrefix(g.object, "&")
	kind := kinds[d.kind]
	return strings.NewReplacer(
		changes, "", "OBJ", object, "PTR", g.object, "VALUE", object+kind.value, "TYPE", kind.goType, "EXIT", g.block.exit,
	).Replace(statement)
}

var declaration = regexp.MustCompile(`^(var |\w+(, \w+)* :=)`)

// addGoto comes last, because the jump may pass no declaration, and must not part a lock from its release.
func (d *draft) addGoto(dice dice) {
	blocks := d.blocks()
	var jumps [][2]int
	for _, from := range d.gaps() {
		for i := from.line + 1; i < len(d.lines) && blocks[i].within(from.block); i++ {
			_, code := unmark(d.lines[i])
			if blocks[i] != from.block {
				continue
			}
			if declaration.MatchString(code) || strings.HasPrefix(code, holdMark) || strings.HasPrefix(code, freeMark) {
				break
			}
			if isGap(code) {
				jumps = append(jumps, [2]int{from.line, i})
			}
		}
	}
	if len(jumps) > 0 {
		jump := pick(dice, jumps)
		d.insert(jump[1], "resume:")
		d.insert(jump[0], "if e.Skip {\ngoto resume\n}")
	}
}
