// outcomes: y 5
functions {
  real score(real mu, real sigma, real value) {
    return normal_lpdf(value | mu, sigma);
  }
}
data {
  int<lower=0> N;
  vector[N] x;
  vector[N] y;
}
parameters {
  real b;
  real<lower=0> s;
}
model {
  b ~ normal(0.5, 2);  // prior
  s ~ exponential(1);  // prior
  for (i in 1:N) target += score(b * x[i], s, y[i]);
}
