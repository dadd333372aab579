data {
  int<lower=1> K;
}
parameters {
  real m;
}
model {
  if (K == 2) m ~ normal(5, 1);
  else if (K == 3) m ~ logistic(-2, 1);
}
