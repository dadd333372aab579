// outcomes: c 5
data {
  int<lower=0> N;
  array[N] int<lower=0> c;
}
parameters {
  real<lower=0> phi;
  real<lower=0, upper=1> p;
}
model {
  phi ~ gamma(3, 2);  // prior
  p ~ beta(2, 3);  // prior
  for (i in 1:N) {
    if (c[i] == 0) target += log(p);
    else target += log1m(p) + poisson_lpmf(c[i] | phi) - log1m_exp(-phi);
  }
}
