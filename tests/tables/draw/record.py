"""Record what TTree::Draw gives for many expressions. ROOT's own Python runs this, in this folder.

It writes events.root and draws.json.gz. null stands for an event that Draw skips, or for NaN.
"""

import array
import gzip
import json
import math
import random

import ROOT

BY_HAND = """a+b*2; -a^2; 2^-1^2; a**2; !n; !n+1; n%2; ev%7; -7%3+a; flags&4; flags|8;
(1<<n)+1; flags&2==2; a/n; log(a); log10(n); sqrt(a); exp(a*400); asin(a); acosh(a); sign(a);
TMath::Abs(a); TMath::Sqrt(a); TMath::Log(b); TMath::Power(b,a); TMath::Max(a,b); TMath::Min(a,n);
TMath::ATan2(a,b); TMath::Hypot(a,b); TMath::Erf(a); TMath::Nint(a); TMath::Floor(a); TMath::Pi()*a;
TMath::CosH(a); TMath::Sq(a); TMath::Log2(b); TMath::Sign(b,a); TVector2::Phi_mpi_pi(a*5); int(a);
fmod(a,b); pow(b,0.5); min(a,b); sq(a); pi*a; a>0?b:-b; a>0&&b<2||n==1; n>1?pt[1]:0; Entry$;
pt[0]; pt[2]+mu[0]; pt[n-1]; n==0||pt[0]>30; Alt$(pt[1],-1); Alt$(pt[0]+mu[1],a); Length$(pt);
Length$(a); Length$(pt>30); Length$(pt+mu); Sum$(pt); Sum$(pt>30&&abs(eta)<1); Sum$(pt*a);
Sum$(pt*mu); Sum$(pt*Iteration$); Sum$(pt+Alt$(mu,1)); Max$(pt); Min$(eta); Max$(eta)-Min$(eta);
MaxIf$(pt,eta>0); MinIf$(pt,eta<0); Sum$(pt>Max$(mu)); Sum$(pt/Sum$(pt)); Sum$(pt[jet]);
Sum$(pt-pt[0]); Sum$(vec); vec[1]; Length$(vec); p[1]*p[2]; Sum$(p); Max$(p*pt); good[0];
Sum$(good*pt); 0x10+1e-2*a"""


def random_expression(draw, depth, in_loop=False):
    if not depth:
        leaves = ["a", "b", "n", "2", "0.5", "p[1]"]
        return draw.choice(leaves + (["pt", "eta"] * 3 if in_loop else ["pt[0]", "Alt$(mu[1],3)"]))
    first, second = (random_expression(draw, depth - 1, in_loop) for _ in range(2))
    forms = [f"{first}{sign}{second}" for sign in "++-*/"]
    forms += [f"({first}{sign}{second})" for sign in ("<", ">=", "&&", "||", "-")]
    forms += [f"{name}({first})" for name in ("abs", "sqrt", "log", "tanh", "TMath::Cos")]
    if not in_loop:
        inner = random_expression(draw, depth - 1, True)
        forms += [f"{name}(pt*({inner}))" for name in ("Sum$", "Max$", "Min$")]
    return draw.choice(forms)


def fill(tree, draw):
    kinds = {"n": "i", "m": "i", "a": "f", "b": "d", "ev": "q", "flags": "i", "p[3]": "f"}
    kinds |= {"pt[n]": "f", "eta[n]": "f", "good[n]": "B", "mu[m]": "d", "jet[m]": "i"}
    letters, cells = {"i": "I", "f": "F", "d": "D", "q": "L", "B": "O"}, {}
    for leaf, kind in kinds.items():
        name = leaf.partition("[")[0]
        cells[name] = array.array(kind, [0] * 9)
        tree.Branch(name, cells[name], f"{leaf}/{letters[kind]}")
    tree.Branch("vec", vector := ROOT.std.vector["float"]())
    for _ in range(30):
        n = draw.randrange(5)
        values = {"n": n, "m": draw.randrange(3) * bool(n), "ev": draw.randrange(10**12)}
        for place in range(9):
            values |= {"flags": draw.randrange(16), "good": draw.randrange(2)}
            values |= {"jet": draw.randrange(n or 1), "pt": draw.uniform(5, 80)}
            values |= {name: draw.gauss(0, 1.5) for name in ("a", "eta", "p")}
            values |= {name: draw.uniform(0.1, 50) for name in ("b", "mu")}
            for name, value in values.items():
                cells[name][place] = value
        vector.assign(draw.randrange(4), draw.random())
        tree.Fill()
    tree.ResetBranchAddresses()


ROOT.gInterpreter.Declare("""
std::vector<double> drawn(TTree* tree, const char* expression) {
    std::vector<double> found(tree->GetEntries(), NAN);
    auto count = tree->Draw(Form("%s:Entry$", expression), "", "goff");
    for (int i = 0; i < count; i++) found.at(tree->GetV2()[i]) = tree->GetV1()[i];
    return count < 0 ? std::vector<double>() : found;
}""")


def drawn(tree, expression):
    return [None if math.isnan(value) else value for value in ROOT.drawn(tree, expression)]


draw = random.Random(0)
with ROOT.TFile("events.root", "RECREATE") as file:
    fill(tree := ROOT.TTree("Events", ""), draw)
    file.Write()
    expressions = [text.strip() for text in BY_HAND.split(";")]
    expressions += [random_expression(draw, draw.randint(1, 4)) for _ in range(300)]
    draws = {expression: drawn(tree, expression) for expression in expressions}
with gzip.GzipFile("draws.json.gz", "wb", mtime=0) as stream:
    stream.write(json.dumps(draws).encode())
