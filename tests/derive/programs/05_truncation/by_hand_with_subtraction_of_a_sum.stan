// outcomes: y 5
// oracle adds: for (i in 1:N) if (y[i] < lb[i]) reject("");
data {
  int<lower=0> N;
  vector[N] lb;
  vector[N] y;
}
parameters {
  real a;
  real<lower=0> s;
}
model {
  a ~ normal(0, 1);  // prior
  s ~ exponential(1);  // prior
  target += normal_lpdf(y | a, s) - normal_lccdf(lb | a, s);
}
