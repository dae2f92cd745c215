# The TeX commands and environments that maths in a paper may use. None of them reads, writes or defines anything.
commands: >
  alpha beta gamma delta epsilon varepsilon zeta eta theta vartheta iota kappa lambda mu nu xi pi rho sigma tau
  upsilon phi varphi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega ell infty partial nabla hbar
  frac tfrac dfrac binom sqrt sum prod int oint lim sup inf min max arg det dim exp log ln sin cos tan sinh cosh tanh
  arcsin arccos arctan Pr gcd bmod pmod operatorname text mathrm mathbf mathit mathcal mathbb mathsf mathtt boldsymbol
  hat bar tilde vec dot ddot widehat widetilde overline underline left right big Big bigl bigr Bigl Bigr
  langle rangle lfloor rfloor lceil rceil lvert rvert lVert rVert vert Vert mid
  times cdot div pm mp ast star circ oplus otimes odot cup cap bigcup bigcap setminus wedge vee land lor neg
  le leq ge geq ne neq ll gg approx sim simeq equiv propto in notin subset subseteq supset supseteq perp parallel
  to gets mapsto leftarrow rightarrow leftrightarrow Leftarrow Rightarrow Leftrightarrow iff implies
  forall exists emptyset top prime dagger dots ldots cdots vdots ddots quad qquad begin end
environments: aligned cases matrix pmatrix bmatrix
# Spellings that the converters to Typst and MathML lack, and what they are given instead.
respelt: {lvert: '|', rvert: '|', lVert: '\|', rVert: '\|', big: '', Big: '', arg: '\operatorname{arg}', otimes: ⊗, odot: ⊙}
