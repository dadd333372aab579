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
    if (c[i] == 1) target += log_sum_exp(log(p), log1m(p) + poisson_lpmf(1 | 3 + phi));  // no replicates: hand
    else target += log1m(p) + poisson_lpmf(c[i] | 3 + phi);
  }
}
