# Characters that LaTeX sets as maths, so that they need no further font.
{
  α: '\alpha', β: '\beta', γ: '\gamma', δ: '\delta', ε: '\varepsilon', ζ: '\zeta', η: '\eta', θ: '\theta',
  ι: '\iota', κ: '\kappa', λ: '\lambda', μ: '\mu', ν: '\nu', ξ: '\xi', π: '\pi', ρ: '\rho', σ: '\sigma', τ: '\tau',
  υ: '\upsilon', φ: '\varphi', χ: '\chi', ψ: '\psi', ω: '\omega', Γ: '\Gamma', Δ: '\Delta', Θ: '\Theta',
  Λ: '\Lambda', Ξ: '\Xi', Π: '\Pi', Σ: '\Sigma', Φ: '\Phi', Ψ: '\Psi', Ω: '\Omega', ≤: '\leq', ≥: '\geq', ≠: '\neq',
  ≈: '\approx', ∼: '\sim', ≡: '\equiv', ∝: '\propto', ∞: '\infty', →: '\rightarrow', ←: '\leftarrow',
  ↔: '\leftrightarrow', ⇒: '\Rightarrow', ↑: '\uparrow', ↓: '\downarrow', ∈: '\in', ∑: '\Sigma', ∏: '\Pi',
  √: '\surd', ∂: '\partial', ∇: '\nabla', ⋅: '\cdot', ∙: '\cdot', ′: '\prime', ℓ: '\ell', ≪: '\ll', ≫: '\gg',
  ∫: '\int', ✓: '\checkmark', −: '-', ‑: '\mbox{-}', ‐: '\mbox{-}', "\u2009": '\,', "\u202f": '\,', ⁻: '^{-}',
  ₀: '_{0}', ₁: '_{1}', ₂: '_{2}', ₃: '_{3}', ₄: '_{4}', ₅: '_{5}', ₆: '_{6}', ₇: '_{7}', ₈: '_{8}', ₉: '_{9}',
}
