// outcomes: n 5
// oracle adds: if (min(n) < 1) reject("");
data {
  int<lower=0> N;
  vector<lower=0>[N] w;
  array[N] int<lower=1> n;
}
parameters {
  real<lower=0> phi;
}
model {
  phi ~ gamma(3, 2);  // prior
  for (i in 1:N) target += poisson_lpmf(n[i] | phi * w[i]) - log1m_exp(-phi * w[i]);
}
