// outcomes: y 3
// check: series
data {
  int<lower=0> N;
  int<lower=1> J;
  vector[N] y;
}
parameters {
  real a;
  real<lower=0> s;
  vector[J] alpha;
}
model {
  a ~ normal(0, 1);  // prior
  s ~ exponential(1);  // prior
  alpha ~ normal(0, 2);  // prior
  for (i in (J + 1):N) {
    real m = a;
    for (j in 1:J) m += (0.4 + alpha[j] / 3) * y[i - j];
    y[i] ~ normal(m, s);
  }
}
