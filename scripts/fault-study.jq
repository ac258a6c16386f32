# The tables of scripts/fault-study, from its files PROGRAM.SCHEME.TITLE.json.

def row: "| " + (map(tostring) | join(" | ")) + " |";
def heading: "", row, "|" + "---|" * length;
def percent: "\(. * 1000 | round / 10)%";
def total(f): map(f) | add // 0;
def outcomes: ["Runs", "Masked", "Corrected", "Detected", "SDC", "Crash", "Hang"];
def counts: [outcomes[] as $name | total(.[$name | ascii_downcase])];

# SDCs for each fault in the program's own work. A guard's extra executions draw
# faults of their own, and must not thin out those in the other kernels.
def sdc: .kernels | total(.sdc / .runs * .results) / total(.own_results);

def tradeOff:
  (["Program", "Worst kernel", "Second", "None", "Worst", "Worst two", "All"] | heading),
  (group_by(.program)[]
   | INDEX(.scheme + " " + .title) as $of
   | $of["none faults"] as $none
   | def seconds($scheme): $of[$scheme + " times"].kernels | total(.seconds);
     [.[0].program]
     + ($none.kernels | sort_by(-.sdc / .runs)[:2] | map("`\(.name)`"))
     + [("none", "worst", "two", "all") as $scheme
        | if $scheme == "two" and ($none.kernels | length) <= 2 then "Same as all"
          else "\($of[$scheme + " faults"] | sdc | percent), "
            + "\(seconds($scheme) / seconds("none") * 100 | round / 100)×"
          end]
   | row);

def fullyGuarded:
  (["Layout", "Input checksums"] + outcomes | heading),
  (map(select(.title | test("-"))) | group_by(.title)[]
   | (.[0].title | split("-")) + (map(.kernels[]) | counts) | row);

def guardKernels:
  (["The guard's kernel"] + outcomes | heading),
  (map(.guard_kernels[]?) | group_by(.name)[]
   | ["`\(.[0].name | split("::")[-1])`"] + counts
   | row);

def clean:
  (["Clean launches", "Executions", "Elements outvoted", "Rollbacks"] | heading),
  (map(.clean[]?)
   | [total(.launches), (map(.stats.gpu) | total(.executions), total(.corrected), total(.rollbacks))]
   | row);

[inputs | . + (input_filename | ltrimstr("./") | split(".")
           | {program: .[0], scheme: .[1], title: .[2]})]
| "Device: \(first(.[].device | values))", tradeOff, fullyGuarded, guardKernels, clean
