// outcomes: y 5
data {
  int<lower=0> N;
  vector[N] x;
  vector[N] y;
}
parameters {
  real a;
  real b;
  real<lower=0> s;
}
model {
  a ~ normal(0, 1);  // prior
  b ~ normal(0.5, 2);  // prior
  s ~ exponential(1);  // prior
  real m = a;
  for (i in 1:N) {
    m = 0.5 * m + b * x[i];
    y[i] ~ normal(m, s);
    m += 0.3;
  }
}
